"""Continued pre-training: the encoder learns to fill in the hidden words of unlabelled notes."""

import torch
from torch import Tensor, nn

from encoder import Encoder
from encoding import Example, Vocabulary, encode, inputs
from fit import Schedule, optimize
from sentences import Sentence

HIDDEN_SHARE = 0.2


def pretrain(encoder: Encoder, vocabulary: Vocabulary, sentences: list[Sentence], schedule: Schedule) -> None:
    examples = [encode(vocabulary, sentence) for sentence in sentences]
    # Choosing among the tokens that occur is several times cheaper than among all.
    seen = torch.tensor(sorted({token for example in examples for token in example.ids}))
    blank = vocabulary.tokenizer.token_to_id("[MASK]") or vocabulary.tokenizer.token_to_id("<mask>") or 0
    head = nn.Sequential(nn.Linear(encoder.width, encoder.width), nn.GELU(), nn.LayerNorm(encoder.width))

    def loss(batch: list[Example]) -> Tensor:
        ids, mask = inputs([example.ids for example in batch])
        is_hidden = mask & (torch.rand(ids.shape) < HIDDEN_SHARE)
        with torch.autocast("cpu", torch.bfloat16):
            *_, hidden = encoder(ids.masked_fill(is_hidden, blank), mask)
            logits = head(hidden[is_hidden]) @ encoder.words(seen).detach().T
        errors = nn.functional.cross_entropy(logits.float(), torch.searchsorted(seen, ids[is_hidden]), reduction="sum")
        return errors / is_hidden.sum().clamp(min=1)

    optimize(encoder, nn.ModuleList([encoder, head]), schedule, lambda: examples, loss)
