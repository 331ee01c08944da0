"""medspaCy with its default sentences, sections and ConText rules, and the corpus's mentions as its terms."""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import medspacy
from loguru import logger
from medspacy.ner import TargetRule

from findings import TOKEN, Note, read, symptom, write

LONGEST_TERM = 5


def terms(notes: list[Note]) -> dict[str, str]:
    """Each phrase that is a mention in most places where it occurs, with its commonest concept."""
    concepts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    spelling, occurrences = {}, Counter[tuple[str, ...]]()
    for note in notes:
        for mention in note["symptoms"]:
            text = note["text"][mention["start"] : mention["end"]].lower()
            spelling[words := tuple(TOKEN.findall(text))] = text
            concepts[words][mention["concept"]] += 1
    for note in notes:
        tokens = TOKEN.findall(note["text"].lower())
        runs = (
            tuple(tokens[at : at + size]) for size in range(1, LONGEST_TERM + 1) for at in range(len(tokens) - size + 1)
        )
        occurrences.update(run for run in runs if run in concepts)
    # A short term also occurs inside longer mentions, so a third of its occurrences is enough.
    usual = [words for words, count in occurrences.items() if 3 * concepts[words].total() >= count]
    return {spelling[words]: concepts[words].most_common(1)[0][0] for words in usual}


def labels(flags: Any) -> dict[str, str]:
    statuses = {"absent": flags.is_negated, "hypothetical": flags.is_hypothetical, "possible": flags.is_uncertain}
    return {
        "status": next((status for status, holds in statuses.items() if holds), "present"),
        "temporality": "past" if flags.is_historical else "current",
        "experiencer": "other" if flags.is_family else "patient",
    }


def main(work: Path) -> None:
    logger.remove()  # Its sentence splitter logs every token.
    pipeline, known = medspacy.load(), terms(read(work / "train.jsonl"))
    pipeline.add_pipe("medspacy_sectionizer")
    pipeline.get_pipe("medspacy_target_matcher").add([TargetRule(text, concept) for text, concept in known.items()])
    print(f"medspaCy has {len(known):,} terms", file=sys.stderr)
    events = [
        symptom(note, (found.start_char, found.end_char), concept=found.label_, **labels(found._))
        for note in read(work / "test.jsonl") + read(work / "safety.jsonl")
        for found in pipeline(note["text"]).ents
    ]
    write(work / "medspaCy.events", events)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
