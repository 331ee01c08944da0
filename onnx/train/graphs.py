"""Writes the network as two ONNX graphs over one file of weights.

The graphs are built node by node, because each device needs its own operators, which no exporter chooses.
"""

import itertools
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from encoder import Shape
from labels import DOMAINS, HEAD_SIZES, POLARITIES, TOKEN_HEADS
from network import LOCAL_LAYERS
from weights import Weights, is_quantized

MICROSOFT = "com.microsoft"


class Graph:
    """What both devices share. Subclasses say how their device does each step."""

    def __init__(self, shape: Shape, weights: Weights) -> None:
        self.shape = shape
        self.numbers = itertools.count()
        self.nodes: list[onnx.NodeProto] = []
        self.initializers = list(weights.tensors)
        self.inputs = [helper.make_tensor_value_info("ids", TensorProto.INT64, ["rows", "tokens"])]

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.op_into([f"{kind}_{next(self.numbers)}"], kind, *inputs, **attributes)[0]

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
        values, scales = (self.op("Gather", f"encoder.words.{part}", "ids") for part in ("weight", "scale"))
        positions = self.op("Gather", "encoder.positions", self.positions())
        return self.norm(self.op("Add", self.op("Mul", self.as_float(values), scales), positions), "encoder.words")

    def norm(self, values: str, name: str) -> str:
        parameters = f"{name}_norm.weight", f"{name}_norm.bias"
        return self.op("LayerNormalization", values, *parameters, epsilon=self.shape.epsilon)

    def widened(self, name: str) -> str:
        return self.op("Mul", self.as_float(f"{name}.weight"), f"{name}.scale")

    def head(self, values: str, name: str) -> str:
        matrix = self.widened(name) if is_quantized(f"{name}.weight", 2) else f"{name}.weight"
        return self.op("Add", self.op("MatMul", values, matrix), f"{name}.bias")

    def local(self, states: str) -> str:
        values = self.op("Relu", self.head(states, "local.narrow"))
        for layer in range(LOCAL_LAYERS):
            # A negative pad cuts, so each of these shifts the tokens by one.
            kept, shifts = self.with_padding(values, 0), ([0, 1, 0, 0, -1, 0], [0, -1, 0, 0, 1, 0])
            before, after = (self.op("Pad", kept, self.constant(shift)) for shift in shifts)
            seen = self.head(self.op("Concat", before, values, after, axis=-1), f"local.layers.{layer}")
            values = self.op("Add", values, self.op("Relu", seen))
        return self.head(values, "local.heads")

    def with_padding(self, values: str, filler: float) -> str:
        return values

    def encode(self, hidden: str, layers: range) -> str:
        raise NotImplementedError

    def encode_if_relevant(self, hidden: str, layers: range) -> str:
        raise NotImplementedError

    def mean(self, values: str) -> str:
        raise NotImplementedError

    def peak(self, values: str) -> str:
        raise NotImplementedError

    def build(self) -> bytes:
        embedded = self.embed()
        early = self.encode(embedded, range(self.shape.gate_layers))
        relevance = self.peak(self.head(self.op("Relu", self.head(early, "gate_up")), "gate_down"))
        self.op_into(["relevance"], "Sigmoid", relevance)
        hidden = self.encode_if_relevant(early, range(self.shape.gate_layers, self.shape.layers))
        by_token = self.op(
            "Add", self.head(hidden, "token_heads"), self.local(self.op("Concat", embedded, hidden, axis=-1))
        )
        self.op_into(list(TOKEN_HEADS), "Split", by_token, self.constant(HEAD_SIZES), axis=-1)
        mean = self.mean(hidden)
        pooled = self.op("Concat", mean, self.peak(hidden), axis=-1)
        domain_shape = [len(DOMAINS), 1 + len(POLARITIES)]
        self.op_into(["domains"], "Reshape", self.head(pooled, "domain_head"), self.constant([-1, *domain_shape]))
        self.op_into(["warning"], "Sigmoid", self.head(pooled, "warning_head"))
        embedding = self.head(mean, "embedding_head")
        self.op_into(["embedding"], "Div", embedding, self.op("ReduceL2", embedding, axes=[1]))
        shapes: dict[str, list[str | int]] = {head: ["rows", "tokens", len(TOKEN_HEADS[head])] for head in TOKEN_HEADS}
        shapes |= {"domains": ["rows", *domain_shape], "embedding": ["rows", self.shape.width]}
        shapes |= {"relevance": ["rows", 1], "warning": ["rows", 1]}
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
        graph = helper.make_graph(self.nodes, "notepulse", self.inputs, outputs, self.initializers)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())


class CpuGraph(Graph):
    """Int8, one unpadded row at a time: activations are scaled per tensor, so batch mates would change a result."""

    def __init__(self, shape: Shape, weights: Weights) -> None:
        super().__init__(shape, weights)
        self.inputs.append(helper.make_tensor_value_info("least_relevance", TensorProto.FLOAT, [1]))

    def zero_point(self) -> str:
        """Optional in principle, but the runtime needs it to keep products from saturating without VNNI."""
        return self.constant(0, np.int8)

    def linear(self, values: str, name: str) -> str:
        parameters = f"{name}.weight", f"{name}.scale", self.zero_point(), f"{name}.bias"
        return self.op("DynamicQuantizeMatMul", values, *parameters, domain=MICROSOFT)

    def attend(self, hidden: str, layer: str) -> str:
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
        return self.op("QAttention", *inputs, num_heads=self.shape.heads, domain=MICROSOFT)

    def encode(self, hidden: str, layers: range) -> str:
        for layer in (f"encoder.layers.{number}" for number in layers):
            mixed = self.linear(self.attend(hidden, layer), f"{layer}.mix")
            hidden = self.norm(self.op("Add", mixed, hidden), f"{layer}.mix")
            raised = self.op("Gelu", self.linear(hidden, f"{layer}.up"), domain=MICROSOFT)
            hidden = self.norm(self.op("Add", self.linear(raised, f"{layer}.down"), hidden), f"{layer}.down")
        return hidden

    def encode_if_relevant(self, hidden: str, layers: range) -> str:
        def branch(name: str, own_layers: range) -> onnx.GraphProto:
            first = len(self.nodes)
            self.op_into([name], "Identity", self.encode(hidden, own_layers))
            nodes, self.nodes[first:] = self.nodes[first:], []
            return helper.make_graph(nodes, name, [], [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)])

        is_relevant = self.op("GreaterOrEqual", "relevance", "least_relevance")
        return self.op("If", is_relevant, then_branch=branch("read", layers), else_branch=branch("skipped", range(0)))

    def mean(self, values: str) -> str:
        return self.op("ReduceMean", values, axes=[1], keepdims=0)

    def peak(self, values: str) -> str:
        return self.op("ReduceMax", values, axes=[1], keepdims=0)


class CudaGraph(Graph):
    """Fp16 with ONNX Runtime's fused BERT operators, on padded rows. Weights are widened once, on loading."""

    def __init__(self, shape: Shape, weights: Weights) -> None:
        super().__init__(shape, weights)
        self.inputs.append(helper.make_tensor_value_info("lengths", TensorProto.INT32, ["rows"]))

    def as_half(self, values: str) -> str:
        return self.op("Cast", values, to=TensorProto.FLOAT16)

    def matrix(self, name: str) -> str:
        return self.as_half(self.widened(name))

    def add_and_norm(self, values: str, skipped: str, name: str) -> str:
        product = self.op("MatMul", values, self.matrix(name))
        parameters = [self.as_half(name + part) for part in ("_norm.weight", "_norm.bias", ".bias")]
        epsilon = self.shape.epsilon
        return self.op("SkipLayerNormalization", product, skipped, *parameters, epsilon=epsilon, domain=MICROSOFT)

    def encode(self, hidden: str, layers: range) -> str:
        hidden = self.as_half(hidden)
        for layer in (f"encoder.layers.{number}" for number in layers):
            qkv = self.matrix(f"{layer}.qkv"), self.as_half(f"{layer}.qkv.bias")
            heads = self.shape.heads
            attended = self.op("Attention", hidden, *qkv, "lengths", num_heads=heads, domain=MICROSOFT)
            hidden = self.add_and_norm(attended, hidden, f"{layer}.mix")
            raised = self.op("MatMul", hidden, self.matrix(f"{layer}.up"))
            raised = self.op("BiasGelu", raised, self.as_half(f"{layer}.up.bias"), domain=MICROSOFT)
            hidden = self.add_and_norm(raised, hidden, f"{layer}.down")
        return self.as_float(hidden)

    def encode_if_relevant(self, hidden: str, layers: range) -> str:
        """A batch goes through whole. The binary drops the rows that a CPU would have skipped."""
        return self.encode(hidden, layers)

    def lengths(self) -> str:
        return self.op("Unsqueeze", self.as_float("lengths"), self.constant([1]))

    def with_padding(self, values: str, filler: float) -> str:
        """Selected, not multiplied: fused attention may leave anything in the padding."""
        kept = self.op(
            "Unsqueeze", self.op("Less", self.as_float(self.positions()), self.lengths()), self.constant([2])
        )
        return self.op("Where", kept, values, self.constant(filler, np.float32))

    def mean(self, values: str) -> str:
        total = self.op("ReduceSum", self.with_padding(values, 0), self.constant([1]), keepdims=0)
        return self.op("Div", total, self.lengths())

    def peak(self, values: str) -> str:
        return self.op("ReduceMax", self.with_padding(values, -1e4), axes=[1], keepdims=0)
