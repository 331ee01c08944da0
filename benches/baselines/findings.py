"""What the baselines share: notes in, and their findings out as events that `notepulse evaluate` can score."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Note = dict[str, Any]
Event = dict[str, Any]
Span = tuple[int, int]

TOKEN = re.compile(r"[^\W_]+|\S")
OUTSIDE, BEGIN, INSIDE = range(3)


def read(path: Path) -> list[Note]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def write(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


def event(kind: str, note: Note, span: Span, **fields: Any) -> Event:
    header = {"type": kind, "schema": 1, "event_id": "", "summary_id": "", "model": "", "note_id": note["note_id"]}
    return header | {"start": span[0], "end": span[1], "text": note["text"][slice(*span)], "confidence": 1} | fields


def symptom(note: Note, span: Span, **labels: str) -> Event:
    defaults = {"concept": "", "group": "", "status": "present", "temporality": "current", "experiencer": "patient"}
    return event("symptom", note, span, sentence={"start": span[0], "end": span[1]}, codes=[], **defaults | labels)


def sentiment(note: Note, sentence: dict[str, Any], domain: str, polarity: str) -> Event:
    scores = {"positive": 0, "neutral": 0, "negative": 0} | {polarity: 1}
    return event(
        "sentiment", note, (sentence["start"], sentence["end"]), domain=domain, polarity=polarity, scores=scores
    )


def tagged(notes: list[Note]) -> Iterator[tuple[Note, list[re.Match[str]], list[int]]]:
    """The tokens of each labelled sentence, with their tags."""
    for note in notes:
        tags: dict[int, int] = {}
        for mention in note["symptoms"]:
            tags |= dict.fromkeys(range(mention["start"], mention["end"]), INSIDE) | {mention["start"]: BEGIN}
        for sentence in note["sentences"]:
            if tokens := list(TOKEN.finditer(note["text"], sentence["start"], sentence["end"])):
                yield note, tokens, [tags.get(token.start(), OUTSIDE) for token in tokens]


def mentions(note: Note, tokens: list[re.Match[str]], tags: list[int]) -> list[Event]:
    spans: list[Span] = []
    for token, tag, before in zip(tokens, tags, [OUTSIDE, *tags], strict=False):
        if tag == INSIDE and before != OUTSIDE:
            spans[-1] = spans[-1][0], token.end()
        elif tag != OUTSIDE:
            spans.append(token.span())
    return [symptom(note, span) for span in spans]
