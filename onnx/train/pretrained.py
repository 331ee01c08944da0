"""Encoders from the Hugging Face hub, or from a folder in its format."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from encoder import Encoder, Shape
from encoding import WINDOW_TOKENS, Vocabulary, clinical_vocabulary
from notes import TrainingError

BERT_NAMES = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "mix_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "down_norm": ["output.LayerNorm"],
}
DISTILBERT_NAMES = {
    "qkv": ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
    "mix": ["attention.out_lin"],
    "mix_norm": ["sa_layer_norm"],
    "up": ["ffn.lin1"],
    "down": ["ffn.lin2"],
    "down_norm": ["output_layer_norm"],
}
# For each family with BERT's layers: where they are, their names, and the number of its first position.
FAMILIES = {
    "bert": ("encoder.layer", BERT_NAMES, 0),
    "electra": ("encoder.layer", BERT_NAMES, 0),
    "roberta": ("encoder.layer", BERT_NAMES, 2),
    "xlm-roberta": ("encoder.layer", BERT_NAMES, 2),
    "camembert": ("encoder.layer", BERT_NAMES, 2),
    "distilbert": ("transformer.layer", DISTILBERT_NAMES, 0),
}


def load(name: str) -> tuple[Any, Vocabulary]:
    try:
        model, tokenizer = AutoModel.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise TrainingError(f"{name} is no bundle, and no model on the hub or in a folder: {error}") from None
    return model, clinical_vocabulary(tokenizer.backend_tokenizer)


def student(name: str) -> tuple[Encoder, Vocabulary]:
    model, vocabulary = load(name)
    config, state = model.config, model.state_dict()
    activation = getattr(config, "hidden_act", getattr(config, "activation", None))
    is_narrowed = getattr(config, "embedding_size", config.hidden_size) != config.hidden_size
    if config.model_type not in FAMILIES or activation != "gelu" or is_narrowed:
        raise TrainingError(f"{name} does not have BERT's layers, which a bundle needs; give it as --teacher instead")
    layers, names, first = FAMILIES[config.model_type]
    types = state.get("embeddings.token_type_embeddings.weight", torch.zeros(1))
    renamed = {
        "words.weight": state["embeddings.word_embeddings.weight"],
        "positions": state["embeddings.position_embeddings.weight"][first : first + WINDOW_TOKENS] + types[0],
    }
    for part in ("weight", "bias"):
        renamed[f"words_norm.{part}"] = state[f"embeddings.LayerNorm.{part}"]
        for layer in range(config.num_hidden_layers):
            for own, sources in names.items():
                tensors = [state[f"{layers}.{layer}.{source}.{part}"] for source in sources]
                renamed[f"layers.{layer}.{own}.{part}"] = torch.cat(tensors)
    shape = Shape(
        words=len(renamed["words.weight"]),
        width=config.hidden_size,
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        feed_forward=len(renamed["layers.0.up.bias"]),
        epsilon=getattr(config, "layer_norm_eps", 1e-12),
    )
    encoder = Encoder(shape)
    encoder.load_state_dict(renamed)
    return encoder, vocabulary


class Teacher(nn.Module):
    """An encoder of any architecture. It is never exported."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.width = model, int(model.config.hidden_size)
        # Its lowest layers hardly change, and leaving them out of the backward pass saves a fifth of the time.
        frozen = tuple(f".{layer}." for layer in range(model.config.num_hidden_layers // 4))
        for name, weight in model.named_parameters():
            weight.requires_grad = not any(part in name for part in ("embeddings", "relative", "pooler", *frozen))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        hidden = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return nn.functional.layer_norm(self.model.get_input_embeddings()(ids), [self.width]), hidden.detach(), hidden
