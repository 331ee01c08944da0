"""The training loop."""

import random
import time

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

import augment
from corpus import Note
from encoding import IGNORED, Example, encode
from labels import TOKEN_HEADS
from network import Network

BATCH_SIZE = 32
ENCODER_RATE = 1.5e-4
HEAD_RATE = 2e-3
WARM_UP = 0.08
LABEL_SMOOTHING = 0.02
LOSS_WEIGHTS = {"tags": 2.0, "concept": 0.5, "status": 0.7, "temporality": 0.7, "experiencer": 0.5, "domains": 6.0}


def batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    """Batches of similar length, so that little time goes into padding."""
    ordered = sorted(examples, key=lambda example: len(example.ids) * rng.uniform(0.8, 1.2))
    grouped = [ordered[at : at + BATCH_SIZE] for at in range(0, len(ordered), BATCH_SIZE)]
    rng.shuffle(grouped)
    return grouped


def padded(rows: list[list[int]], filler: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])


def loss(network: Network, batch: list[Example]) -> Tensor:
    ids, mask = padded([each.ids for each in batch], 0), padded([[1] * len(each.ids) for each in batch], 0)
    with torch.autocast("cpu", torch.bfloat16):
        logits = network(ids, mask)
    targets = {head: padded([each.token_targets[head] for each in batch], IGNORED) for head in TOKEN_HEADS}
    targets["domains"] = torch.tensor([each.domain_targets for each in batch])
    total = torch.zeros(())
    for head, target in targets.items():
        if (target != IGNORED).any():
            scores = logits[head].float().flatten(0, 1)
            error = nn.functional.cross_entropy(scores, target.flatten(), label_smoothing=LABEL_SMOOTHING)
            total = total + LOSS_WEIGHTS[head] * error
    return total


def fit(network: Network, tokenizer: Tokenizer, notes: list[Note], epochs: int, rng: random.Random) -> None:
    heads = [*network.token_heads.parameters(), *network.domain_head.parameters()]
    # A corpus this small would move only the words that it holds, away from their synonyms.
    network.encoder.embeddings.word_embeddings.weight.requires_grad = False
    body = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW([{"params": body}, {"params": heads}], fused=True)
    network.train()
    started = time.monotonic()
    for epoch in range(epochs):
        steps = batches([encode(tokenizer, sentence) for sentence in augment.epoch(notes, rng)], rng)
        total = 0.0
        for step, batch in enumerate(steps):
            progress = (epoch + (step + 0.5) / len(steps)) / epochs
            for group, rate in zip(optimizer.param_groups, [ENCODER_RATE, HEAD_RATE], strict=True):
                group["lr"] = rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            value = loss(network, batch)
            torch.autograd.backward(value)
            nn.utils.clip_grad_norm_(body + heads, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            total += value.item()
        print(
            f"epoch {epoch + 1}/{epochs}: loss {total / len(steps):.3f}, {time.monotonic() - started:.0f} s", flush=True
        )
    network.eval()
