"""Writes one network's answers into sentences, as targets for another."""

import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from encoding import Example, Vocabulary, batches, encode, inputs
from labels import COLUMNS, TOKEN_HEADS
from network import Network
from sentences import Array, Sentence, Word

# The teacher's share of a target that also has a label. It evens out the differences between labellers.
TEACHER_SHARE = 0.5
# On the edges of mentions the teacher is no better than the student.
TAGS_SHARE = 0.2
BATCH_TOKENS = 4000


@torch.no_grad()
def answers(network: Network, examples: list[Example]) -> Iterator[tuple[int, dict[str, Tensor]]]:
    """The outputs for each example, with its index."""
    network.eval()
    indices = {id(example): at for at, example in enumerate(examples)}
    for batch in batches(examples, BATCH_TOKENS, random.Random(0)):
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(*inputs([example.ids for example in batch]))
        for row, example in enumerate(batch):
            yield indices[id(example)], {name: values[row].float() for name, values in outputs.items()}


def keep_embeddings(network: Network, vocabulary: Vocabulary, sentences: list[Sentence]) -> None:
    """Makes the network's present embedding of each sentence a target."""
    examples = [encode(vocabulary, replace(sentence, context="")) for sentence in sentences]
    for at, outputs in answers(network, examples):
        sentences[at].embedding = outputs["embedding"].numpy()


def mixed(label: Array, answer: Array, own_share: float = TEACHER_SHARE) -> Array:
    """The answer alone where there is no label."""
    share = np.where(label.sum(-1, keepdims=True) > 0.5, own_share, 1)
    return np.asarray(label * (1 - share) + answer * share, np.float32)


def teach(teacher: Network, vocabulary: Vocabulary, sentences: list[Sentence]) -> None:
    examples = [encode(vocabulary, sentence) for sentence in sentences]
    for at, outputs in answers(teacher, examples):
        sentence, example = sentences[at], examples[at]
        # A sentence that was cut short keeps its labels.
        if example.sentence is not sentence or not example.word_of_token:
            continue
        words, first_tokens = np.unique(example.word_of_token, return_index=True)
        targets = np.stack([word.target for word in sentence.words])
        found = {head: outputs[head][1 + first_tokens].softmax(-1).numpy() for head in TOKEN_HEADS}
        tags = targets[words, COLUMNS["tags"]] = mixed(targets[words, COLUMNS["tags"]], found.pop("tags"), TAGS_SHARE)
        for head, answer in found.items():
            label = targets[words, COLUMNS[head]]
            # Outside a mention the teacher's other answers mean nothing.
            weight = np.maximum(label.sum(-1, keepdims=True), 1 - tags[:, :1])
            targets[words, COLUMNS[head]] = mixed(label, answer) * np.where(weight > 0.1, weight, 0)
        sentence.words = [Word(word.text, row) for word, row in zip(sentence.words, targets, strict=True)]
        sentence.domains = mixed(sentence.domains, outputs["domains"].softmax(-1).numpy())
        warning = outputs["warning"].sigmoid().item()
        sentence.warning = (
            warning if sentence.warning is None else sentence.warning + TEACHER_SHARE * (warning - sentence.warning)
        )
