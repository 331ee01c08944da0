"""One encoder with a head for each label."""

import re

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import BertModel

from encoding import frame
from labels import CONCEPT_COVERS, DOMAINS, POLARITIES, TAGS, TOKEN_HEADS


class Network(nn.Module):
    def __init__(self, encoder: BertModel) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.encoder = encoder
        self.dropout = nn.Dropout(0.1)
        self.token_heads = nn.Linear(width, sum(map(len, TOKEN_HEADS.values())))
        self.domain_head = nn.Linear(2 * width, len(DOMAINS) * (1 + len(POLARITIES)))

    def forward(self, ids: Tensor, mask: Tensor) -> dict[str, Tensor]:
        hidden = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        kept = mask.unsqueeze(-1)
        mean = (hidden * kept).sum(1) / kept.sum(1)
        # The maximum keeps a short clause from drowning in a long sentence.
        peak = hidden.masked_fill(kept == 0, -1e4).amax(1)
        by_token = self.token_heads(self.dropout(hidden)).split([len(each) for each in TOKEN_HEADS.values()], -1)
        domains = self.domain_head(self.dropout(torch.cat([mean, peak], -1)))
        return {
            **dict(zip(TOKEN_HEADS, by_token, strict=True)),
            "domains": domains.unflatten(-1, (len(DOMAINS), -1)),
            "embedding": nn.functional.normalize(mean, dim=-1),
        }

    @torch.no_grad()
    def start_concepts_from_descriptions(self, tokenizer: Tokenizer) -> None:
        """Points each concept's weights at the words that describe it: rare concepts have few examples."""
        self.eval()
        centres = []
        for concept, covers in CONCEPT_COVERS.items():
            phrases = [concept.replace("_", " "), *re.split("[,;]", covers)]
            rows = [torch.tensor([frame(tokenizer, "", tokenizer.encode(phrase).ids)]) for phrase in phrases]
            centres.append(torch.cat([self(row, torch.ones_like(row))["embedding"] for row in rows]).mean(0))
        directions = torch.stack(centres) - torch.stack(centres).mean(0)
        self.token_heads.weight[len(TAGS) : len(TAGS) + len(centres)] = 2 * nn.functional.normalize(directions, dim=-1)
