"""The training loop."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

import augment
from encoding import Example, Vocabulary, batches, encode
from losses import loss
from network import Network
from sentences import Sentence

BATCH_TOKENS = 1200
HEAD_RATE = 2e-3
# A rare word is seen only a few times, so word vectors take longer steps than the layers.
WORD_SPEED = 3
WARM_UP = 0.06
# Fewer steps than this would not let the heads learn a small corpus.
FEWEST_STEPS = 8


@dataclass
class Schedule:
    epochs: int
    encoder_rate: float
    rng: random.Random


def optimize(
    encoder: nn.Module,
    whole: nn.Module,
    schedule: Schedule,
    next_epoch: Callable[[], list[Example]],
    batch_loss: Callable[[list[Example]], Tensor],
) -> None:
    own = {name: weight for name, weight in encoder.named_parameters() if weight.requires_grad}
    heads = [weight for weight in whole.parameters() if all(weight is not each for each in encoder.parameters())]
    words = [own.pop("words.weight")] if "words.weight" in own else []
    groups = [
        (list(own.values()), schedule.encoder_rate),
        (words, WORD_SPEED * schedule.encoder_rate),
        (heads, HEAD_RATE),
    ]
    optimizer = torch.optim.AdamW([{"params": weights} for weights, _ in groups], betas=(0.9, 0.98), fused=True)
    whole.train()
    started = time.monotonic()
    for epoch in range(schedule.epochs):
        examples = next_epoch()
        tokens = min(BATCH_TOKENS, sum(len(example.ids) for example in examples) // FEWEST_STEPS)
        steps, total = batches(examples, tokens, schedule.rng), 0.0
        for step, batch in enumerate(steps):
            progress = (epoch + (step + 0.5) / len(steps)) / schedule.epochs
            for group, (_, rate) in zip(optimizer.param_groups, groups, strict=True):
                group["lr"] = rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            value = batch_loss(batch)
            torch.autograd.backward(value)
            nn.utils.clip_grad_norm_([*own.values(), *heads], 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            total += value.item()
        seconds = time.monotonic() - started
        print(f"epoch {epoch + 1}/{schedule.epochs}: loss {total / len(steps):.3f}, {seconds:.0f} s", flush=True)
    whole.eval()


def fit(
    network: Network, vocabulary: Vocabulary, sources: list[tuple[list[Sentence], float]], schedule: Schedule
) -> None:
    """Each source comes with how often an epoch takes each of its sentences, on average."""
    rng = schedule.rng

    def next_epoch() -> list[Example]:
        chosen = [
            sentence
            for sentences, often in sources
            for turn in range(int(often) + 1)
            for sentence in sentences
            if rng.random() < often - turn
        ]
        return [encode(vocabulary, sentence) for sentence in augment.epoch(chosen, rng)]

    optimize(network.encoder, network, schedule, next_epoch, lambda batch: loss(network, batch))
