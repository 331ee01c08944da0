"""Scores the model, the model on swapped notes, and the baselines, all through `notepulse evaluate`.

Run it with onnx/train/python. The baselines learn from the notes that the model was trained on.
"""

import argparse
import itertools
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import swaps

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "onnx/train"))

import public  # noqa: E402
from data import EVALUATION, HELD_OUT_ONE_IN, divided  # noqa: E402
from notes import Binary, Note  # noqa: E402
from overlap import Guard  # noqa: E402

SPANS = ["symptom_exact", "symptom_partial"]
MENTIONS = [*SPANS, "concept_accuracy", "absent", "past", "other", "active_symptom"]
ALL = [*MENTIONS, "domain", "polarity_macro"]
SAFETY = ["safety_caught", "safety_false"]
SAFETY_TEST = EVALUATION / "safety-test.notes"


def train_baselines(binary: Binary, test: list[Note], data: Path, left_out: list[Path], work: Path) -> None:
    found, guard = public.read(data), Guard(test + binary.texts(left_out))
    corpus = binary.labelled(sorted((PROJECT / "onnx/train/corpus").glob("*.notes")))
    train, _ = divided(corpus + list(filter(guard.is_clean, found.labelled)), HELD_OUT_ONE_IN)
    source = list(filter(guard.is_clean, found.unlabelled + found.attributes_only))
    for name, notes in {
        "train": train,
        "source": source,
        "test": test,
        "safety": binary.labelled([SAFETY_TEST]),
    }.items():
        (work / f"{name}.jsonl").write_text("".join(json.dumps(note) + "\n" for note in notes), encoding="utf-8")
    scripts, peers = PROJECT / "benches/baselines", PROJECT / "benches/python"
    for script in ("with_medspacy.py", "feature_crf.py", "word_vectors.py"):
        subprocess.run([peers, scripts / script, work], check=True)
    subprocess.run([sys.executable, scripts / "bilstm_crf.py", work], check=True)
    subprocess.run([sys.executable, scripts / "polarity.py", work, data / "vader-lexicon.txt"], check=True)


def table(names: list[str], rows: dict[str, dict[str, Any]]) -> None:
    print(f"\n| | {' | '.join(names)} |\n|{' --- |' * (1 + len(names))}")
    for title, report in rows.items():
        print(f"| {title} | {' | '.join(f'{report[name]:.3f}' for name in names)} |", flush=True)


def kind_of_case(note: Note) -> str:
    return str(note["note_id"]).rpartition("-")[0]


def warned_per_thousand(binary: Binary, notes: Path) -> float:
    summaries = [event for event in binary.run("annotate", notes) if event["type"] == "summary"]
    groups = [{found["group"] for found in each["active_symptoms"] + each["possible_symptoms"]} for each in summaries]
    return 1000 * sum("safety" in own for own in groups) / len(groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path, help="labelled notes")
    parser.add_argument("--public", type=Path, help="the folder of public training data; trains the baselines")
    parser.add_argument("--evaluation", type=Path, nargs="*", default=[], help="other notes to keep out of training")
    parser.add_argument("--ordinary", type=Path, help="everyday notes, in which to count those that get a warning")
    parser.add_argument("--work", type=Path, required=True, help="a folder that keeps the baselines' events")
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/notepulse")
    arguments = parser.parse_args()
    binary, work = Binary(arguments.binary), arguments.work
    work.mkdir(parents=True, exist_ok=True)
    test, safety = binary.labelled([arguments.gold]), binary.labelled([SAFETY_TEST])
    if arguments.public:
        train_baselines(binary, test, arguments.public, arguments.evaluation, work)

    def score(notes: list[Note], *flags: str | Path) -> dict[str, Any]:
        return dict(binary.run("evaluate", "--json", *flags, "-", notes=notes)[0])

    def baselines(*patterns: str, notes: list[Note] = test) -> dict[str, dict[str, Any]]:
        return {
            path.stem: score(notes, "--events", path)
            for each in patterns
            for path in sorted(work.glob(f"{each}.events"))
        }

    ours = {"notepulse": score(test)}
    table(MENTIONS, ours | baselines("medspaCy"))
    table(SPANS, ours | baselines("*CRF*"))
    table(["positive", "neutral", "negative", "polarity_macro"], ours | baselines("Lexicon*", "MLP*"))
    swapped = {"other sex": score(list(map(swaps.with_other_sex, safety)))}
    table(SAFETY, {"notepulse": score(safety)} | swapped | baselines("medspaCy", notes=safety))
    kinds = itertools.groupby(sorted(safety, key=kind_of_case), kind_of_case)
    table(SAFETY, {kind: score(list(cases)) for kind, cases in kinds})
    if arguments.ordinary:
        print(f"\n{warned_per_thousand(binary, arguments.ordinary):.0f} in 1,000 ordinary notes get a warning")
    swapped = {"other sex": score(list(map(swaps.with_other_sex, test)))}
    table(ALL, ours | swapped | {name: score([swaps.with_name(note, name) for note in test]) for name in swaps.NAMES})


if __name__ == "__main__":
    main()
