"""The classes of each head, in the order of its outputs. The manifest tells the binary this order."""

import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]

TAGS = ["outside", "begin", "inside"]
STATUSES = ["present", "absent", "possible", "hypothetical"]
TEMPORALITIES = ["current", "past"]
EXPERIENCERS = ["patient", "other"]
DOMAINS = ["appearance", "mood", "interpersonal", "substance_use", "occupation", "thought_content", "thought_process"]
# A domain's first output is "not in this domain"; these follow it.
POLARITIES = ["positive", "neutral", "negative"]

CONCEPT_RULES = tomllib.loads((PROJECT / "rules/concepts.toml").read_text(encoding="utf-8"))["concept"]
CONCEPT_COVERS: dict[str, str] = {concept["id"]: concept["covers"] for concept in CONCEPT_RULES}
CONCEPTS = list(CONCEPT_COVERS)
SAFETY_CONCEPTS = [concept["id"] for concept in CONCEPT_RULES if concept["group"] == "safety"]

TOKEN_HEADS = {
    "tags": TAGS,
    "concept": CONCEPTS,
    "status": STATUSES,
    "temporality": TEMPORALITIES,
    "experiencer": EXPERIENCERS,
}
HEAD_SIZES = [len(classes) for classes in TOKEN_HEADS.values()]
# Where each head lies in a word's row of targets.
COLUMNS = {head: slice(sum(HEAD_SIZES[:at]), sum(HEAD_SIZES[: at + 1])) for at, head in enumerate(TOKEN_HEADS)}
