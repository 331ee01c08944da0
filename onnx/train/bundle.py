"""Writes the folder that the binary loads, and reads it back for more training."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from encoder import Encoder, Shape
from encoding import OVERLAP_TOKENS, WINDOW_TOKENS, Vocabulary
from graphs import CpuGraph, CudaGraph
from labels import CONCEPTS, DOMAINS, EXPERIENCERS, POLARITIES, STATUSES, TEMPORALITIES
from network import Network
from notes import TrainingError
from weights import WEIGHTS_FILE, Weights, restore

FORMAT = 1
MANIFEST = "manifest.json"
LABELS = {
    "concept": CONCEPTS,
    "status": STATUSES,
    "temporality": TEMPORALITIES,
    "experiencer": EXPERIENCERS,
    "domain": DOMAINS,
    "polarity": POLARITIES,
}
# What decoding starts from, before tune.py has chosen better.
UNTUNED = {
    "least_relevance": 0.0,
    "least_mention": 0.0,
    "least_domain": 0.4,
    "least_warning": 0.5,
    "symptom_calibration": [1.0, 0.0],
    "sentiment_calibration": [1.0, 0.0],
}


def write(folder: Path, version: str, network: Network, vocabulary: Vocabulary) -> None:
    assert isinstance(network.encoder, Encoder)
    weights, shape = Weights(network), network.encoder.shape
    files = {
        "tokenizer.json": vocabulary.tokenizer.to_str().encode(),
        WEIGHTS_FILE: bytes(weights.data),
        "cpu.onnx": CpuGraph(shape, weights).build(),
        "cuda.onnx": CudaGraph(shape, weights).build(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    manifest = {
        "format": FORMAT,
        "version": version,
        "shape": asdict(shape),
        "start_token": vocabulary.start,
        "separator_token": vocabulary.separator,
        "window_tokens": WINDOW_TOKENS,
        "overlap_tokens": OVERLAP_TOKENS,
        "decoding": UNTUNED,
        "labels": LABELS,
        "checksums": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    write_manifest(folder, manifest)


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / MANIFEST).read_bytes()))


def read(folder: Path) -> tuple[Network, Vocabulary]:
    manifest = read_manifest(folder)
    if manifest["labels"] != LABELS:
        raise TrainingError(f"the concepts of {folder} are not those of rules/concepts.toml; start from a hub model")
    network = Network(Encoder(Shape(**manifest["shape"])))
    restore(network, folder / "cpu.onnx")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return network.eval(), Vocabulary(tokenizer, manifest["start_token"], manifest["separator_token"])
