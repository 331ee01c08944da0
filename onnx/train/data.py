"""Gathers what to train on, and what to hold out."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import public
from labels import PROJECT
from notes import Binary, Note
from overlap import Guard
from sentences import Sentence

EVALUATION = PROJECT / "onnx/evaluation"
# In the corpus folder, the notes whose spans are any findings, with only their attributes labelled.
ATTRIBUTES_FOLDER = "attributes"
HELD_OUT_ONE_IN = 25
SITE_HELD_OUT_ONE_IN = 8


@dataclass
class Paths:
    corpus: Path
    labelled: list[Path]
    unlabelled: list[Path]
    evaluation: list[Path]
    public: Path | None


@dataclass
class Data:
    corpus: list[Sentence]
    attributes_only: list[Sentence]
    site: list[Sentence]
    unlabelled: list[Sentence]
    held_out: list[Note]
    safety_tuning: list[Note]


def divided(notes: list[Note], one_in: int) -> tuple[list[Note], list[Note]]:
    """Notes to train on, and notes to hold out. A note stays on its side as others are added."""
    is_held = [zlib.crc32(note["note_id"].encode()) % one_in == 0 for note in notes]
    kept = [note for note, held in zip(notes, is_held, strict=True) if not held]
    return kept, [note for note, held in zip(notes, is_held, strict=True) if held]


def gather(binary: Binary, paths: Paths) -> Data:
    # A site's export nearly always has a task that someone skipped.
    lenient = replace(binary, is_lenient=True)
    evaluation = binary.labelled([EVALUATION]) + lenient.texts(paths.evaluation)
    guard, site_guard = Guard(evaluation), Guard(evaluation, allows_templates=True)
    site = lenient.labelled(paths.labelled)
    site_guard.refuse(site)
    found = public.read(paths.public) if paths.public else public.Data()
    corpus = guard.without_shared(binary.labelled(sorted(paths.corpus.glob("*.notes"))) + found.labelled)
    own_attributes = binary.labelled(sorted(paths.corpus.glob(f"{ATTRIBUTES_FOLDER}/*.notes")))
    attributes_only = guard.without_shared(own_attributes + found.attributes_only)
    unlabelled = site_guard.without_shared(lenient.unlabelled(paths.unlabelled)) + guard.without_shared(
        found.unlabelled
    )
    corpus, held_out = divided(corpus, HELD_OUT_ONE_IN)
    site, site_held_out = divided(site, SITE_HELD_OUT_ONE_IN)
    return Data(
        binary.sentences(corpus),
        binary.sentences(attributes_only, "attributes"),
        binary.sentences(site),
        binary.sentences(unlabelled),
        held_out + site_held_out,
        binary.labelled([EVALUATION / "safety-tuning.notes"]),
    )
