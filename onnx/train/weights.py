"""The network's tensors in one file, with the large ones as int8."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from network import Network

WEIGHTS_FILE = "weights.bin"
WORDS = "encoder.words.weight"
ALIGNMENT = 64


class Weights:
    """Tensors keep their names in the network. The matrices of linear layers are transposed, for MatMul."""

    def __init__(self, network: Network) -> None:
        self.data = bytearray()
        self.tensors: list[TensorProto] = []
        for name, tensor in network.state_dict().items():
            values = tensor.float().numpy()
            if is_quantized(name, values.ndim):
                # Symmetric, with a scale for each row.
                scales = np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-8) / np.float32(127)
                values = np.round(values / scales).astype(np.int8)
                self.add(scale_name(name), scales if name == WORDS else scales[:, 0])
            self.add(name, values.T if is_transposed(name) else values)

    def add(self, name: str, values: NDArray[Any]) -> None:
        self.data += bytes(-len(self.data) % ALIGNMENT)
        tensor = TensorProto(name=name, dims=values.shape, data_type=helper.np_dtype_to_tensor_dtype(values.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": WEIGHTS_FILE, "offset": len(self.data), "length": values.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        self.data += values.tobytes()


def is_transposed(name: str) -> bool:
    return name.endswith(".weight") and name != WORDS


def is_quantized(name: str, dimensions: int) -> bool:
    return name.startswith(("encoder.", "embedding_head.")) and name.endswith(".weight") and dimensions == 2


def scale_name(name: str) -> str:
    return name.removesuffix("weight") + "scale"


def restore(network: Network, graph: Path) -> None:
    """Loads the network's tensors from a graph and the weights file beside it."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(graph).graph.initializer}

    def widened(name: str) -> Tensor:
        values = stored[name] * stored.get(scale_name(name), 1) if name.endswith(".weight") else stored[name]
        return torch.tensor(values.T if is_transposed(name) else values, dtype=torch.float32)

    network.load_state_dict({name: widened(name) for name in network.state_dict()})
