"""One encoder with a head for each label."""

import re

import torch
from torch import Tensor, nn

from encoder import Dropout, Encoder
from encoding import Vocabulary, inputs
from labels import COLUMNS, CONCEPT_COVERS, DOMAINS, HEAD_SIZES, POLARITIES, TOKEN_HEADS
from pretrained import Teacher

GATE_WIDTH = 64
LOCAL_WIDTH = 96
LOCAL_LAYERS = 2


class Local(nn.Module):
    """Reads each token beside its neighbours, and as it is spelt. The encoder alone blurs the edges of mentions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(2 * width, LOCAL_WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * LOCAL_WIDTH, LOCAL_WIDTH) for _ in range(LOCAL_LAYERS))
        self.heads = nn.Linear(LOCAL_WIDTH, sum(HEAD_SIZES))
        nn.init.zeros_(self.heads.weight)

    def forward(self, states: Tensor, kept: Tensor) -> Tensor:
        values = self.narrow(states).relu()
        for layer in self.layers:
            padded = nn.functional.pad(values * kept, (0, 0, 1, 1))
            values = values + layer(torch.cat([padded[:, :-2], values, padded[:, 2:]], -1)).relu()
        logits: Tensor = self.heads(values)
        return logits


class Network(nn.Module):
    def __init__(self, encoder: Encoder | Teacher) -> None:
        super().__init__()
        width = encoder.width
        self.encoder = encoder
        self.dropout = Dropout()
        self.gate_up = nn.Linear(width, GATE_WIDTH)
        self.gate_down = nn.Linear(GATE_WIDTH, 1)
        self.token_heads = nn.Linear(width, sum(HEAD_SIZES))
        self.local = Local(width)
        self.domain_head = nn.Linear(2 * width, len(DOMAINS) * (1 + len(POLARITIES)))
        self.warning_head = nn.Linear(2 * width, 1)
        self.embedding_head = nn.Linear(width, width)
        nn.init.eye_(self.embedding_head.weight)
        nn.init.zeros_(self.embedding_head.bias)

    def forward(self, ids: Tensor, mask: Tensor) -> dict[str, Tensor]:
        embedded, early, hidden = self.encoder(ids, mask)
        kept = mask.unsqueeze(-1)
        mean = (hidden * kept).sum(1) / kept.sum(1)
        # The maximum keeps a short clause from drowning in a long sentence.
        pooled = self.dropout(torch.cat([mean, hidden.masked_fill(~kept, -1e4).amax(1)], -1))
        local = self.local(self.dropout(torch.cat([embedded, hidden], -1)), kept)
        by_token = (self.token_heads(self.dropout(hidden)) + local).split(HEAD_SIZES, -1)
        return {
            **dict(zip(TOKEN_HEADS, by_token, strict=True)),
            "domains": self.domain_head(pooled).unflatten(-1, (len(DOMAINS), -1)),
            "warning": self.warning_head(pooled),
            "relevance": self.gate_down(self.gate_up(early).relu()).masked_fill(~kept, -1e4).amax(1),
            "embedding": nn.functional.normalize(self.embedding_head(mean), dim=-1),
        }

    @torch.no_grad()
    def start_concepts_from_descriptions(self, vocabulary: Vocabulary) -> None:
        """Points each concept's weights at the words that describe it: rare concepts have few examples."""
        self.eval()
        centres = []
        for concept, covers in CONCEPT_COVERS.items():
            phrases = [concept.replace("_", " "), *re.split("[,;]", covers)]
            rows = [vocabulary.frame("", vocabulary.tokenizer.encode(phrase).ids) for phrase in phrases]
            centres.append(self(*inputs(rows))["embedding"].mean(0))
        directions = torch.stack(centres) - torch.stack(centres).mean(0)
        self.token_heads.weight[COLUMNS["concept"]] = 2 * nn.functional.normalize(directions, dim=-1)
