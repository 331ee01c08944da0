"""Writes the network as two ONNX graphs over one file of int8 weights.

The graphs are built node by node, because each device needs its own operators, which no exporter chooses.
"""

from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from labels import DOMAINS, POLARITIES, TOKEN_HEADS
from network import Network

WEIGHTS_FILE = "weights.bin"
MICROSOFT = "com.microsoft"
ALIGNMENT = 64

Array = NDArray[Any]


def quantized(rows: Array) -> tuple[Array, Array]:
    """Symmetric int8, with a scale for each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / 127
    return np.round(rows / scales[:, None]).astype(np.int8), scales.astype(np.float32)


class Weights:
    """The network's tensors, laid out in one file."""

    def __init__(self, network: Network, longest_input: int) -> None:
        self.data = bytearray()
        self.tensors: dict[str, TensorProto] = {}
        state = network.state_dict()

        def get(*names: str) -> Array:
            return torch.cat([state[name] for name in names]).float().numpy()

        def add_pair(name: str, source: str) -> None:
            self.add(f"{name}.weight", get(f"{source}.weight").T)
            self.add(f"{name}.bias", get(f"{source}.bias"))

        def add_linear(name: str, *sources: str) -> None:
            values, scales = quantized(get(*(f"{source}.weight" for source in sources)))
            self.add(f"{name}.weight", values.T)
            self.add(f"{name}.scale", scales)
            self.add(f"{name}.bias", get(*(f"{source}.bias" for source in sources)))

        words, word_scales = quantized(get("encoder.embeddings.word_embeddings.weight"))
        self.add("words.weight", words)
        self.add("words.scale", word_scales[:, None])
        positions = get("encoder.embeddings.position_embeddings.weight")[:longest_input]
        self.add("positions", positions + get("encoder.embeddings.token_type_embeddings.weight")[0])
        add_pair("words.norm", "encoder.embeddings.LayerNorm")
        for layer in range(network.encoder.config.num_hidden_layers):
            source = f"encoder.encoder.layer.{layer}"
            add_linear(f"{layer}.qkv", *(f"{source}.attention.self.{part}" for part in ("query", "key", "value")))
            add_linear(f"{layer}.mix", f"{source}.attention.output.dense")
            add_pair(f"{layer}.mix.norm", f"{source}.attention.output.LayerNorm")
            add_linear(f"{layer}.up", f"{source}.intermediate.dense")
            add_linear(f"{layer}.down", f"{source}.output.dense")
            add_pair(f"{layer}.down.norm", f"{source}.output.LayerNorm")
        add_pair("token_heads", "token_heads")
        add_pair("domain_head", "domain_head")

    def add(self, name: str, values: Array) -> None:
        self.data += bytes(-len(self.data) % ALIGNMENT)
        tensor = TensorProto(name=name, dims=values.shape, data_type=helper.np_dtype_to_tensor_dtype(values.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": WEIGHTS_FILE, "offset": len(self.data), "length": values.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors[name] = tensor
        self.data += values.tobytes()


class Graph:
    """What both devices share. Subclasses say how their device does each step."""

    def __init__(self, network: Network, weights: Weights) -> None:
        self.config = network.encoder.config
        self.nodes: list[onnx.NodeProto] = []
        self.initializers = list(weights.tensors.values())
        self.inputs = [helper.make_tensor_value_info("ids", TensorProto.INT64, ["rows", "tokens"])]

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.op_into([f"{kind}_{len(self.nodes)}"], kind, *inputs, **attributes)[0]

    def op_into(self, outputs: list[str], kind: str, *inputs: str, **attributes: Any) -> list[str]:
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def constant(self, values: Any, dtype: type = np.int64) -> str:
        name = f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def as_float(self, values: str) -> str:
        return self.op("Cast", values, to=TensorProto.FLOAT)

    def positions(self) -> str:
        """The numbers of the token positions: 0, 1, 2 and so on."""
        length = self.op("Gather", self.op("Shape", "ids"), self.constant(1))
        return self.op("Range", self.constant(0), length, self.constant(1))

    def embed(self) -> str:
        words = self.op(
            "Mul", self.as_float(self.op("Gather", "words.weight", "ids")), self.op("Gather", "words.scale", "ids")
        )
        return self.norm(self.op("Add", words, self.op("Gather", "positions", self.positions())), "words")

    def norm(self, values: str, name: str) -> str:
        parameters = f"{name}.norm.weight", f"{name}.norm.bias"
        return self.op("LayerNormalization", values, *parameters, epsilon=self.config.layer_norm_eps)

    def encode(self, embedded: str) -> str:
        raise NotImplementedError

    def pool(self, hidden: str) -> tuple[str, str]:
        """The mean and the maximum over tokens."""
        raise NotImplementedError

    def build(self) -> bytes:
        hidden = self.encode(self.embed())
        by_token = self.op("Add", self.op("MatMul", hidden, "token_heads.weight"), "token_heads.bias")
        sizes = [len(classes) for classes in TOKEN_HEADS.values()]
        self.op_into(list(TOKEN_HEADS), "Split", by_token, self.constant(sizes), axis=-1)
        mean, peak = self.pool(hidden)
        domains = self.op("Gemm", self.op("Concat", mean, peak, axis=-1), "domain_head.weight", "domain_head.bias")
        domain_shape = [len(DOMAINS), 1 + len(POLARITIES)]
        self.op_into(["domains"], "Reshape", domains, self.constant([-1, *domain_shape]))
        self.op_into(["embedding"], "Div", mean, self.op("ReduceL2", mean, axes=[1]))
        shapes: dict[str, list[str | int]] = {head: ["rows", "tokens", len(TOKEN_HEADS[head])] for head in TOKEN_HEADS}
        shapes |= {"domains": ["rows", *domain_shape], "embedding": ["rows", self.config.hidden_size]}
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
        graph = helper.make_graph(self.nodes, "notepulse", self.inputs, outputs, self.initializers)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())


class CpuGraph(Graph):
    """Int8, one unpadded row at a time: activations are scaled per tensor, so batch mates would change a result."""

    def zero_point(self) -> str:
        """Optional in principle, but the runtime needs it to keep products from saturating without VNNI."""
        return self.constant(0, np.int8)

    def linear(self, values: str, name: str) -> str:
        parameters = f"{name}.weight", f"{name}.scale", self.zero_point(), f"{name}.bias"
        return self.op("DynamicQuantizeMatMul", values, *parameters, domain=MICROSOFT)

    def attend(self, hidden: str, layer: int) -> str:
        names = [f"{layer}.input.{part}" for part in ("values", "scale", "zero")]
        values, scale, zero = self.op_into(names, "DynamicQuantizeLinear", hidden)
        inputs = (
            values,
            f"{layer}.qkv.weight",
            f"{layer}.qkv.bias",
            scale,
            f"{layer}.qkv.scale",
            "",
            zero,
            self.zero_point(),
        )
        return self.op("QAttention", *inputs, num_heads=self.config.num_attention_heads, domain=MICROSOFT)

    def encode(self, embedded: str) -> str:
        hidden = embedded
        for layer in range(self.config.num_hidden_layers):
            mixed = self.linear(self.attend(hidden, layer), f"{layer}.mix")
            hidden = self.norm(self.op("Add", mixed, hidden), f"{layer}.mix")
            raised = self.op("Gelu", self.linear(hidden, f"{layer}.up"), domain=MICROSOFT)
            hidden = self.norm(self.op("Add", self.linear(raised, f"{layer}.down"), hidden), f"{layer}.down")
        return hidden

    def pool(self, hidden: str) -> tuple[str, str]:
        return self.op("ReduceMean", hidden, axes=[1], keepdims=0), self.op("ReduceMax", hidden, axes=[1], keepdims=0)


class CudaGraph(Graph):
    """Fp16 with ONNX Runtime's fused BERT operators, on padded rows. Weights are widened once, on loading."""

    def __init__(self, network: Network, weights: Weights) -> None:
        super().__init__(network, weights)
        self.inputs.append(helper.make_tensor_value_info("lengths", TensorProto.INT32, ["rows"]))

    def as_half(self, values: str) -> str:
        return self.op("Cast", values, to=TensorProto.FLOAT16)

    def matrix(self, name: str) -> str:
        return self.as_half(self.op("Mul", self.as_float(f"{name}.weight"), f"{name}.scale"))

    def add_and_norm(self, values: str, skipped: str, name: str) -> str:
        product = self.op("MatMul", values, self.matrix(name))
        parameters = [self.as_half(f"{name}.{part}") for part in ("norm.weight", "norm.bias", "bias")]
        epsilon = self.config.layer_norm_eps
        return self.op("SkipLayerNormalization", product, skipped, *parameters, epsilon=epsilon, domain=MICROSOFT)

    def encode(self, embedded: str) -> str:
        hidden = self.as_half(embedded)
        for layer in range(self.config.num_hidden_layers):
            qkv = self.matrix(f"{layer}.qkv"), self.as_half(f"{layer}.qkv.bias")
            heads = self.config.num_attention_heads
            attended = self.op("Attention", hidden, *qkv, "lengths", num_heads=heads, domain=MICROSOFT)
            hidden = self.add_and_norm(attended, hidden, f"{layer}.mix")
            raised = self.op("MatMul", hidden, self.matrix(f"{layer}.up"))
            raised = self.op("BiasGelu", raised, self.as_half(f"{layer}.up.bias"), domain=MICROSOFT)
            hidden = self.add_and_norm(raised, hidden, f"{layer}.down")
        return self.as_float(hidden)

    def pool(self, hidden: str) -> tuple[str, str]:
        lengths = self.op("Unsqueeze", self.as_float("lengths"), self.constant([1]))
        kept = self.op("Unsqueeze", self.op("Less", self.as_float(self.positions()), lengths), self.constant([2]))
        # Selected, not multiplied: fused attention may leave anything in the padding.
        zeroed = self.op("Where", kept, hidden, self.constant(0, np.float32))
        lowered = self.op("Where", kept, hidden, self.constant(-1e4, np.float32))
        total = self.op("ReduceSum", zeroed, self.constant([1]), keepdims=0)
        return self.op("Div", total, lengths), self.op("ReduceMax", lowered, axes=[1], keepdims=0)
