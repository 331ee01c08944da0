"""The public data sets that add to the corpus. None of their text is kept here; docs/training.md lists them."""

import csv
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labels import PROJECT
from notes import Note, TrainingError

LABELS = PROJECT / "onnx/train/public-labels.jsonl"
# MACCROBAT's polarities. Its spans are wider than our mentions, so only their status is used.
STATUSES = {None: "present", "NEG": "absent", "UNCERTAIN": "possible", "MAYBE_POS": "possible"}


@dataclass
class Data:
    labelled: list[Note] = field(default_factory=list)
    attributes_only: list[Note] = field(default_factory=list)
    unlabelled: list[Note] = field(default_factory=list)


def json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read(folder: Path) -> Data:
    data = Data()
    labels = {each["note_id"]: each for each in json_lines(LABELS)}
    for note in json_lines(folder / "unlabelled-notes.jsonl"):
        own = labels.get(note["note_id"])
        if own is None:
            data.unlabelled.append({"note_id": note["note_id"], "text": note["text"]})
        elif own["fingerprint"] == fingerprint(note["text"]):
            data.labelled.append(with_text(own, note["text"]))
        else:
            raise TrainingError(f"the text of {note['note_id']} is not the one that was labelled")
    for report in json_lines(folder / "maccrobat.jsonl"):
        spans = [span | {"status": STATUSES.get(span["attrs"].get("POLARITY"))} for span in report["spans"]]
        data.attributes_only.append({"note_id": report["id"], "text": report["text"], "symptoms": spans})
    data.unlabelled += [{"note_id": each["id"], "text": each["text"]} for each in json_lines(folder / "psytar.jsonl")]
    for path in sorted(folder.glob("sdoh-*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            data.unlabelled += [{"note_id": path.stem, "text": row["text"]} for row in csv.DictReader(file)]
    return data


def with_text(labels: dict[str, Any], text: str) -> Note:
    """An excerpt gets the heading of its section back, which decides some of its labels."""
    heading = labels["heading"]

    def shifted(spans: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [span | {"start": span["start"] + len(heading), "end": span["end"] + len(heading)} for span in spans]

    sentences, symptoms = shifted(labels["sentences"]), shifted(labels["symptoms"])
    return {"note_id": labels["note_id"], "text": heading + text, "sentences": sentences, "symptoms": symptoms}
