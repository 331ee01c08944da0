"""The classes of each head, in the order of its outputs. The manifest tells the binary this order."""

import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

TAGS = ["outside", "begin", "inside"]
STATUSES = ["present", "absent", "possible", "hypothetical"]
TEMPORALITIES = ["current", "past"]
EXPERIENCERS = ["patient", "other"]
DOMAINS = {
    "AP": "appearance",
    "MO": "mood",
    "IP": "interpersonal",
    "SU": "substance_use",
    "OC": "occupation",
    "TC": "thought_content",
    "TP": "thought_process",
}
# A domain's first output is "not in this domain"; these follow it.
POLARITIES = {"+": "positive", "0": "neutral", "-": "negative"}

CONCEPT_COVERS: dict[str, str] = {
    concept["id"]: concept["covers"]
    for concept in tomllib.loads((PROJECT / "rules/concepts.toml").read_text(encoding="utf-8"))["concept"]
}
CONCEPTS = list(CONCEPT_COVERS)

TOKEN_HEADS = {
    "tags": TAGS,
    "concept": CONCEPTS,
    "status": STATUSES,
    "temporality": TEMPORALITIES,
    "experiencer": EXPERIENCERS,
}
