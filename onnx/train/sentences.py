"""The unit of training. Targets are probabilities, so that labels and a teacher's answers mix; zeros mean unknown."""

import re
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from labels import COLUMNS, DOMAINS, HEAD_SIZES, POLARITIES, TOKEN_HEADS

Array = NDArray[np.float32]

WORD = re.compile(r"\s*([^\W_]+|\S)")


@dataclass(frozen=True, slots=True)
class Word:
    """A word or a mark, with the white space before it and a row of targets for the token heads."""

    text: str
    target: Array


def unknown_domains() -> Array:
    return np.zeros((len(DOMAINS), 1 + len(POLARITIES)), np.float32)


@dataclass(slots=True)
class Sentence:
    words: list[Word]
    context: str = ""
    domains: Array = field(default_factory=unknown_domains)
    # The probability that it holds a warning: a safety concept that is current, the patient's and not denied.
    warning: float | None = None
    embedding: Array | None = None

    @property
    def text(self) -> str:
        return "".join(word.text for word in self.words)


@cache
def target(**classes: str | None) -> Array:
    """The row for a word whose class in each named head is known."""
    row = np.zeros(sum(HEAD_SIZES), np.float32)
    for head, name in classes.items():
        if name is not None:
            row[COLUMNS[head].start + TOKEN_HEADS[head].index(name)] = 1
    return row


def share(word: Word, head: str, name: str) -> float:
    return float(word.target[COLUMNS[head].start + TOKEN_HEADS[head].index(name)])


def in_mention(word: Word) -> bool:
    return share(word, "tags", "begin") + share(word, "tags", "inside") > 0.5


def plain_words(text: str) -> list[Word]:
    """Words that belong to no mention."""
    return [Word(match[0], target(tags="outside")) for match in WORD.finditer(text)]
