"""Records what PyTorch and the int8 graph say of a few sentences, for the Rust tests to match."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from encoding import Vocabulary, inputs
from network import Network

SENTENCES = [
    ("", "Denies suicidal ideation but has felt hopeless since the layoff."),
    ("family history", "Her father drank heavily and an uncle had schizophrenia."),
    ("mental status", "Affect is flat, speech is pressured, and he is well groomed."),
    ("plan", "Return if the panic attacks come back."),
    ("psychiatric history", "One overdose in 2011."),
    ("", "pt hearing voices again, not sleeping, smoking meth daily"),
    ("physical exam", "The abdomen is soft."),
    ("", "☒Insomnia – “can’t stop crying”😟 at the café [SEP] since Noël"),
    ("social history", "She enjoys her new job and is close to her sister."),
]


def probabilities(logits: dict[str, Tensor], end: int) -> dict[str, Any]:
    def rounded(values: Tensor) -> list[float]:
        return [round(value, 4) for value in values.softmax(-1).flatten().tolist()]

    by_token = {head: logits[head][0, 1:end] for head in ("tags", "status", "temporality", "experiencer")}
    return {
        **{head: rounded(values) for head, values in by_token.items()},
        "concept": rounded(logits["concept"][0, 1:end].mean(0)),
        "domains": rounded(logits["domains"][0]),
    }


@torch.no_grad()
def write(folder: Path, network: Network, vocabulary: Vocabulary) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # Only now: it reads that setting as it loads.

    # Exact products, whichever processor this runs on.
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(folder / "cpu.onnx", options)
    names = [output.name for output in session.get_outputs()]
    lines = []
    for context, text in SENTENCES:
        tokens = vocabulary.tokenizer.encode(text).ids
        ids, mask = inputs([vocabulary.frame(context, tokens)])
        end = 1 + len(tokens)
        outputs = session.run(names, {"ids": ids.numpy(), "least_relevance": torch.zeros(1).numpy()})
        int8 = dict(zip(names, map(torch.tensor, outputs), strict=True))
        record = {
            "context": context,
            "text": text,
            "ids": ids[0].tolist(),
            "pytorch": probabilities(network(ids, mask), end),
            "int8": probabilities(int8, end),
        }
        lines.append(json.dumps(record, separators=(",", ":")) + "\n")
    (folder / "reference.jsonl").write_text("".join(lines), encoding="utf-8")
