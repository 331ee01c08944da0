"""Writes the folder that the binary loads."""

import hashlib
import json
from pathlib import Path

from tokenizers import Tokenizer

from encoding import OVERLAP_TOKENS, WINDOW_TOKENS
from graphs import WEIGHTS_FILE, CpuGraph, CudaGraph, Weights
from labels import CONCEPTS, DOMAINS, EXPERIENCERS, POLARITIES, STATUSES, TEMPORALITIES
from network import Network

FORMAT = 1


def write(folder: Path, version: str, network: Network, tokenizer: Tokenizer) -> None:
    weights = Weights(network, WINDOW_TOKENS)
    files = {
        "tokenizer.json": tokenizer.to_str().encode(),
        WEIGHTS_FILE: bytes(weights.data),
        "cpu.onnx": CpuGraph(network, weights).build(),
        "cuda.onnx": CudaGraph(network, weights).build(),
    }
    manifest = {
        "format": FORMAT,
        "version": version,
        "window_tokens": WINDOW_TOKENS,
        "overlap_tokens": OVERLAP_TOKENS,
        "labels": {
            "concept": CONCEPTS,
            "status": STATUSES,
            "temporality": TEMPORALITIES,
            "experiencer": EXPERIENCERS,
            "domain": list(DOMAINS.values()),
            "polarity": list(POLARITIES.values()),
        },
        "checksums": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
