"""Polarity with the domain given, after Holderness et al.: a lexicon's vote, and an MLP for each domain."""

import math
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from findings import Event, Note, read, sentiment, write

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
POLARITIES = ["positive", "neutral", "negative"]
NEUTRAL = 1
STEPS = 1200
# Semi-supervised variants add this many sentences for each labelled one.
ADDED_SHARE = 0.25
MOST_UNLABELLED = 8000


def labelled(notes: list[Note]) -> list[tuple[Note, dict[str, Any], str]]:
    found = [(note, sentence) for note in notes for sentence in note["sentences"] if sentence["domains"]]
    return [(note, sentence, note["text"][sentence["start"] : sentence["end"]]) for note, sentence in found]


def lexicon_vote(text: str, valence: dict[str, float]) -> str:
    scores = [valence.get(word, 0) for word in re.findall(r"[a-z']+", text.lower())]
    lead = sum(score > 0 for score in scores) - sum(score < 0 for score in scores)
    return "positive" if lead > 0 else "negative" if lead < 0 else "neutral"


@torch.no_grad()
def embedded(texts: list[str]) -> Tensor:
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    vectors = torch.zeros(len(texts), model.config.hidden_size)
    for rows in torch.split(torch.tensor(list(map(len, texts))).argsort(), 128):
        batch = tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            vectors[rows] = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1).float()
    return nn.functional.normalize(vectors) * math.sqrt(vectors.shape[1])


def fitted(vectors: Tensor, classes: Tensor) -> nn.Module:
    hidden = [
        nn.Linear(vectors.shape[1], 300),
        nn.ReLU(),
        nn.Dropout(0.75),
        nn.Linear(300, 300),
        nn.ReLU(),
        nn.Dropout(0.75),
    ]
    model = nn.Sequential(*hidden, nn.Linear(300, len(POLARITIES)))
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    for rows in torch.randint(len(vectors), (STEPS, 64)):
        torch.autograd.backward(nn.functional.cross_entropy(model(vectors[rows]), classes[rows]))
        optimizer.step()
        optimizer.zero_grad()
    return model.eval().requires_grad_(False)


def variants(vectors: Tensor, classes: Tensor, unlabelled: Tensor, test: Tensor) -> dict[str, Tensor]:
    """The classes that each variant gives to the test sentences of one domain."""
    model = fitted(vectors, classes)
    own, found = model(vectors).softmax(-1), model(test).softmax(-1)
    is_unsure = (found < own.mean(0) + 0.2 * own.std(0))[:, [0, 2]].all(1)
    similarity, neighbours = (unlabelled @ vectors.T).max(1)
    near = similarity.topk(min(len(similarity), int(ADDED_SHARE * len(vectors)))).indices

    def with_added(guesses: Tensor) -> Tensor:
        answers: Tensor = fitted(torch.cat([vectors, unlabelled[near]]), torch.cat([classes, guesses]))(test)
        return answers.argmax(1)

    return {
        "MLP per domain": found.argmax(1),
        "MLP, neutral threshold": torch.where(is_unsure, NEUTRAL, 2 * found[:, [0, 2]].argmax(1)),
        "MLP, self-training": with_added(model(unlabelled[near]).argmax(1)),
        "MLP, nearest-neighbour labels": with_added(classes[neighbours[near]]),
    }


def main(work: Path, lexicon: Path) -> None:
    torch.manual_seed(1)
    train, test = labelled(read(work / "train.jsonl")), labelled(read(work / "test.jsonl"))
    rows = [line.split("\t") for line in lexicon.read_text(encoding="utf-8").splitlines() if line]
    valence = {row[0]: float(row[1]) for row in rows}
    events: dict[str, list[Event]] = defaultdict(list)
    for note, sentence, text in test:
        events["Lexicon vote"] += [
            sentiment(note, sentence, name, lexicon_vote(text, valence)) for name in sentence["domains"]
        ]

    others = [text for note in read(work / "source.jsonl") for text in re.split(r"(?<=[.?!])\s+", note["text"])]
    unlabelled = embedded(others[:: 1 + len(others) // MOST_UNLABELLED])
    train_vectors, test_vectors = (embedded([text for *_, text in each]) for each in (train, test))
    for domain in sorted({domain for _, sentence, _ in test for domain in sentence["domains"]}):
        own, asked = ([at for at, (_, s, _) in enumerate(each) if domain in s["domains"]] for each in (train, test))
        classes = torch.tensor([POLARITIES.index(train[at][1]["domains"][domain]) for at in own])
        for name, found in variants(train_vectors[own], classes, unlabelled, test_vectors[asked]).items():
            events[name] += [
                sentiment(*test[at][:2], domain, POLARITIES[c]) for at, c in zip(asked, found.tolist(), strict=True)
            ]
    for name, own_events in events.items():
        write(work / f"{name}.events", own_events)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
