"""A BiLSTM-CRF on each set of vectors from word_vectors.py, after Zhang et al."""

import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from findings import mentions, read, tagged, write

EPOCHS = 3
BATCH_SIZE = 64
HIDDEN = 100


class Tagger(nn.Module):
    """It takes sentences of one length at a time, so it needs no mask."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.words = nn.Embedding(len(vectors) + 1, vectors.shape[1], _weight=nn.functional.pad(vectors, (0, 0, 1, 0)))
        self.dropout = nn.Dropout(0.25)
        self.lstm = nn.LSTM(vectors.shape[1], HIDDEN, bidirectional=True)
        self.tags = nn.Linear(2 * HIDDEN, 3)
        self.transitions = nn.Parameter(torch.zeros(3, 3))

    def forward(self, ids: Tensor) -> Tensor:
        emissions: Tensor = self.tags(self.lstm(self.dropout(self.words(ids)))[0])
        return emissions

    def loss(self, ids: Tensor, tags: Tensor) -> Tensor:
        emissions = self.forward(ids)
        first, *rest = emissions.unbind()
        for emission in rest:
            first = (first[:, :, None] + self.transitions).logsumexp(1) + emission
        labelled = emissions.gather(2, tags[..., None]).sum() + self.transitions[tags[:-1], tags[1:]].sum()
        return (first.logsumexp(1).sum() - labelled) / BATCH_SIZE

    @torch.no_grad()
    def decode(self, ids: list[int]) -> list[int]:
        best, *rest = self.forward(torch.tensor(ids)).unbind()
        paths = [[0], [1], [2]]
        for emission in rest:
            best, before = (best[:, None] + self.transitions + emission).max(0)
            paths = [[*paths[previous], tag] for tag, previous in enumerate(before.tolist())]
        return paths[int(best.argmax())]


def main(work: Path) -> None:
    tables = dict(np.load(work / "vectors.npz"))
    numbers = {word: number for number, word in enumerate(tables.pop("words").tolist(), 1)}
    by_length = defaultdict(list)
    for _, tokens, tags in tagged(read(work / "train.jsonl")):
        by_length[len(tokens)].append([[numbers.get(token[0].lower(), 0) for token in tokens], tags])
    batches = [
        batch.permute(1, 2, 0) for rows in by_length.values() for batch in torch.split(torch.tensor(rows), BATCH_SIZE)
    ]
    for name, vectors in tables.items():
        torch.manual_seed(1)
        tagger, rng = Tagger(torch.tensor(vectors, dtype=torch.float32)), random.Random(1)
        optimizer = torch.optim.Adam(tagger.parameters(), fused=True)
        steps = [batch for _ in range(EPOCHS) for batch in rng.sample(batches, len(batches))]
        for step, batch in enumerate(steps):
            optimizer.param_groups[0]["lr"] = 0.008 * (1 - step / len(steps))
            torch.autograd.backward(tagger.loss(*batch))
            optimizer.step()
            optimizer.zero_grad()
        tagger.eval()
        events = []
        for note, tokens, _ in tagged(read(work / "test.jsonl")):
            events += mentions(note, tokens, tagger.decode([numbers.get(token[0].lower(), 0) for token in tokens]))
        write(work / f"BiLSTM-CRF, {name}.events", events)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
