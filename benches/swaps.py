"""The same labelled notes about a patient of the other sex, or with another name."""

import re
from collections.abc import Callable
from typing import Any

Note = dict[str, Any]

PAIRS = "he=she himself=herself man=woman male=female gentleman=lady boy=girl mr=ms husband=wife boyfriend=girlfriend"
OTHER_SEX = {a: b for pair in PAIRS.split() for a, b in (pair.split("="), pair.split("=")[::-1])}
OTHER_SEX |= {"him": "her", "his": "her", "hers": "his", "mrs": "mr"}
# Before these, "her" is an object rather than a possessive.
AFTER_OBJECT = re.compile(r"\s*([.,;\"]|(to|a|an|the|and|that|in|on|at|for|with|from|up|down|out|as|by|when|about)\b)")
GENDERED = re.compile(rf"\b({'|'.join(OTHER_SEX)}|her)\b", re.IGNORECASE)
PATIENT = re.compile(r"\b([Tt]he (patient|claimant|client)|M(r|s|rs)\. [A-Z]\w*)\b")
NAMES = ["Emily Walsh", "Jamal Washington", "Guadalupe Hernandez", "Mohammed Rahman", "Mei Ling Zhang"]


def rewritten(note: Note, pattern: re.Pattern[str], new_words: Callable[[re.Match[str]], str]) -> Note:
    changes = [(match.end(), len(new_words(match)) - len(match[0])) for match in pattern.finditer(note["text"])]

    def moved(span: dict[str, Any]) -> dict[str, Any]:
        return span | {key: span[key] + sum(by for end, by in changes if end <= span[key]) for key in ("start", "end")}

    spans = {key: [moved(span) for span in note[key]] for key in ("sentences", "symptoms")}
    return note | spans | {"text": pattern.sub(new_words, note["text"])}


def with_other_sex(note: Note) -> Note:
    def opposite(match: re.Match[str]) -> str:
        word = OTHER_SEX.get(match[0].lower()) or ("him" if AFTER_OBJECT.match(match.string, match.end()) else "his")
        return word.upper() if match[0].isupper() else word.title() if match[0].istitle() else word

    return rewritten(note, GENDERED, opposite)


def with_name(note: Note, name: str) -> Note:
    return rewritten(note, PATIENT, lambda _: name)
