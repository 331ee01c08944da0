"""How far the network's answers for a batch lie from its targets."""

import numpy as np
import torch
from torch import Tensor, nn

from encoding import Example, inputs
from labels import COLUMNS, HEAD_SIZES
from network import Network

WEIGHTS = {"tags": 4.0, "concept": 0.5, "status": 0.7, "temporality": 0.7, "experiencer": 0.5, "domains": 6.0}
WARNING_WEIGHT = 1.0
RELEVANCE_WEIGHT = 0.4
EMBEDDING_WEIGHT = 2.5
LABEL_SMOOTHING = 0.01
# A head with only a few targets in a batch must not weigh each of them as much as a whole batch.
FEWEST_TARGETS = 60


def token_targets(batch: list[Example], width: int) -> Tensor:
    targets = np.zeros((len(batch), width, sum(HEAD_SIZES)), np.float32)
    for row, example in zip(targets, batch, strict=True):
        words = np.array(example.word_of_token, int)
        row[1 : 1 + len(words)] = np.stack([word.target for word in example.sentence.words])[words]
        # Only the tag of a word's first token is decoded.
        row[2 + np.flatnonzero(words[1:] == words[:-1]), COLUMNS["tags"]] = 0
    return torch.from_numpy(targets)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    smoothed = targets.lerp(targets.mean(-1, keepdim=True), LABEL_SMOOTHING)
    return -(smoothed * logits.log_softmax(-1)).sum() / targets.sum().clamp(min=FEWEST_TARGETS)


def binary_entropy(logits: Tensor, targets: Tensor, is_known: Tensor, recall_weight: float) -> Tensor:
    errors = nn.functional.binary_cross_entropy_with_logits(
        logits[:, 0], targets, reduction="none", pos_weight=torch.tensor(recall_weight)
    )
    return (errors * is_known).mean()


def loss(network: Network, batch: list[Example]) -> Tensor:
    ids, mask = inputs([example.ids for example in batch])
    with torch.autocast("cpu", torch.bfloat16):
        outputs = {name: values.float() for name, values in network(ids, mask).items()}
    sentences = [example.sentence for example in batch]
    by_token = token_targets(batch, ids.shape[1])
    targets = {head: by_token[..., columns] for head, columns in COLUMNS.items()}
    targets["domains"] = torch.from_numpy(np.stack([sentence.domains for sentence in sentences]))
    terms = [weight * cross_entropy(outputs[head], targets[head]) for head, weight in WEIGHTS.items()]

    warnings = torch.tensor([sentence.warning or 0.0 for sentence in sentences])
    is_known = torch.tensor([sentence.warning is not None for sentence in sentences])
    terms.append(WARNING_WEIGHT * binary_entropy(outputs["warning"], warnings, is_known, 2.0))

    relevance = torch.maximum(*(targets[head][..., 1:].sum(-1).amax(1) for head in ("tags", "domains"))).clamp(max=1)
    is_known = (relevance > 0.5) | (targets["domains"].sum(-1).amin(1) > 0.5)
    # A warning that the gate drops is the costliest error of all.
    terms.append(RELEVANCE_WEIGHT * binary_entropy(outputs["relevance"], relevance, is_known * (1 + 3 * warnings), 2.0))

    for_embedding = [at for at, sentence in enumerate(sentences) if sentence.embedding is not None]
    if for_embedding:
        originals = torch.from_numpy(np.array([sentences[at].embedding for at in for_embedding]))
        distances = 1 - (outputs["embedding"][for_embedding] * originals).sum(-1)
        terms.append(EMBEDDING_WEIGHT * distances.sum() / len(batch))
    return torch.stack(terms).sum()
