"""The encoder that a bundle holds: BERT's layers, with the tensors named as in its graphs."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from encoding import WINDOW_TOKENS

# Of every 256 values, about this many are dropped.
DROPPED = 26


@dataclass(frozen=True)
class Shape:
    words: int
    width: int
    layers: int
    heads: int
    feed_forward: int
    epsilon: float

    @property
    def gate_layers(self) -> int:
        """After this many layers, a sentence that holds nothing goes no further."""
        return max(1, self.layers // 3)


class Dropout(nn.Module):
    """Draws eight masks from each random number. On a CPU, nn.Dropout takes a tenth of the training time."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        draws = torch.randint(-(2**63), 2**63 - 1, (values.numel() // 8 + 1,)).view(torch.uint8)[: values.numel()]
        return values * (draws.view(values.shape) >= DROPPED).to(values.dtype).mul_(256 / (256 - DROPPED))


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.qkv = nn.Linear(shape.width, 3 * shape.width)
        self.mix = nn.Linear(shape.width, shape.width)
        self.mix_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.up = nn.Linear(shape.width, shape.feed_forward)
        self.down = nn.Linear(shape.feed_forward, shape.width)
        self.down_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.dropout = Dropout()

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        query, key, value = self.qkv(hidden).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # On short rows, the fused attention's backward pass is several times slower than this.
        attended = (query @ key.mT * query.shape[-1] ** -0.5).masked_fill(~mask[:, None, None], -1e4).softmax(
            -1
        ) @ value
        hidden = self.mix_norm(hidden + self.dropout(self.mix(attended.transpose(1, 2).flatten(2))))
        output: Tensor = self.down_norm(hidden + self.dropout(self.down(nn.functional.gelu(self.up(hidden)))))
        return output


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.width = shape, shape.width
        self.words = nn.Embedding(shape.words, shape.width)
        self.positions = nn.Parameter(torch.zeros(WINDOW_TOKENS, shape.width))
        self.words_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The embedded tokens, what the gate sees, and the last layer's output."""
        embedded = self.embed(ids)
        states = [embedded.bfloat16() if torch.is_autocast_enabled("cpu") else embedded]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return states[0], states[self.shape.gate_layers], states[-1]

    def embed(self, ids: Tensor) -> Tensor:
        embedded: Tensor = self.words_norm(self.words(ids) + self.positions[: ids.shape[1]])
        return embedded

    @torch.no_grad()
    def shrunk(self, layers: int, feed_forward: int, ids: Tensor, mask: Tensor) -> "Encoder":
        """A copy with its first layers, and in each the feed-forward units that add most on these inputs."""
        state = self.state_dict()
        hidden = self.embed(ids)
        for number, layer in enumerate(self.eval().layers[:layers].children()):
            assert isinstance(layer, Layer)
            seen: list[Tensor] = []
            with layer.down.register_forward_pre_hook(lambda _, given, seen=seen: seen.append(given[0][mask])):
                hidden = layer(hidden, mask)
            order = (seen[0].std(0) * layer.down.weight.norm(dim=0)).argsort(descending=True)
            kept, dropped = order[:feed_forward], order[feed_forward:]
            state |= {
                f"layers.{number}.up.weight": layer.up.weight[kept],
                f"layers.{number}.up.bias": layer.up.bias[kept],
                f"layers.{number}.down.weight": layer.down.weight[:, kept],
                # What the dropped units add on average stays, as a constant.
                f"layers.{number}.down.bias": layer.down.bias
                + layer.down.weight[:, dropped] @ seen[0].mean(0)[dropped],
            }
        smaller = Encoder(replace(self.shape, layers=layers, feed_forward=feed_forward))
        smaller.load_state_dict({name: state[name] for name in smaller.state_dict()})
        return smaller
