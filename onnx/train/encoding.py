"""Turns sentences into token ids, and their targets into padded batches."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, normalizers
from torch import Tensor

from sentences import Sentence

# The longest model input, and how many tokens neighbouring windows of a longer sentence share.
WINDOW_TOKENS = 128
OVERLAP_TOKENS = 48


@dataclass
class Vocabulary:
    tokenizer: Tokenizer
    start: int
    separator: int

    def frame(self, context: str, ids: list[int]) -> list[int]:
        """The model's input: [CLS] sentence [SEP] section. One token for the section keeps it fast."""
        return [self.start, *ids, self.separator, *self.tokenizer.encode(context).ids[:1]]


def clinical_vocabulary(pretrained: Tokenizer) -> Vocabulary:
    start, separator = pretrained.encode("").ids[:2]
    description = json.loads(pretrained.to_str())
    # Without added tokens, a "[SEP]" typed into a note stays text.
    description |= {"added_tokens": [], "truncation": None, "padding": None, "post_processor": None}
    tokenizer = Tokenizer.from_str(json.dumps(description))
    # WordPiece makes a whole word unknown if a symbol that it lacks touches it, as in "☒suicidal".
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex("[☐□]"), " [ ] "),
            normalizers.Replace(Regex("[☑☒■✓✔]"), " [x] "),
            normalizers.Replace(Regex("[‘’´`]"), "'"),
            normalizers.Replace(Regex("[“”]"), '"'),
            normalizers.Replace(Regex(r"[\p{S}&&[^\x00-\x7f]]"), " "),
            normalizers.NFKC(),
            *([pretrained.normalizer] if pretrained.normalizer else []),
        ]
    )
    return Vocabulary(tokenizer, start, separator)


@dataclass
class Example:
    sentence: Sentence
    ids: list[int]
    # For each token of the sentence, the word in which it ends.
    word_of_token: list[int]


def encode(vocabulary: Vocabulary, sentence: Sentence) -> Example:
    encoding = vocabulary.tokenizer.encode(sentence.text)
    # A longer sentence is rare, and its start teaches the token heads as much as the whole.
    kept = WINDOW_TOKENS - 3
    ends = list(accumulate(len(word.text) for word in sentence.words))
    words = np.searchsorted(ends, [end for _, end in encoding.offsets[:kept]]).tolist()
    if len(encoding.ids) > kept:
        sentence = Sentence(sentence.words, sentence.context)
    return Example(sentence, vocabulary.frame(sentence.context, encoding.ids[:kept]), words)


def batches(examples: list[Example], tokens: int, rng: random.Random) -> list[list[Example]]:
    """Batches of about this many tokens and of similar length, so that little time goes into padding."""
    ordered = sorted(examples, key=lambda example: len(example.ids) + 2 * rng.random())

    def grouped() -> Iterator[list[Example]]:
        at = 0
        while at < len(ordered):
            # Counting a few tokens more keeps the short rows from crowding into a few steps.
            size = max(1, tokens // (len(ordered[at].ids) + 4))
            yield ordered[at : at + size]
            at += size

    found = list(grouped())
    rng.shuffle(found)
    return found


def inputs(rows: list[list[int]]) -> tuple[Tensor, Tensor]:
    """Padded ids, and where they are not padding."""
    width = max(map(len, rows))
    ids = torch.tensor([row + [0] * (width - len(row)) for row in rows])
    return ids, torch.arange(width) < torch.tensor([[len(row)] for row in rows])
