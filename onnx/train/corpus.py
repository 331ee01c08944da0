"""Reads labelled notes in the markup that docs/labels.md describes."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from labels import CONCEPTS, DOMAINS, POLARITIES

MENTION = re.compile(r"\{([^{}|]+)\|([^{}|]+)(?:\|([^{}|]*))?\}")
STATUS_FLAGS = {"n": "absent", "u": "possible", "c": "hypothetical"}


class CorpusError(Exception):
    """A fault in a corpus file."""


@dataclass(frozen=True)
class Mention:
    concept: str
    status: str
    temporality: str
    experiencer: str


@dataclass(frozen=True)
class Piece:
    """A stretch of a sentence: a mention, or the words between mentions."""

    text: str
    mention: Mention | None = None


@dataclass
class Sentence:
    pieces: list[Piece]
    domains: dict[str, str]
    start: int = 0
    context: str = ""
    has_domain_labels: bool = True

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


@dataclass
class Note:
    note_id: str
    text: str = ""
    sentences: list[Sentence] = field(default_factory=list)


def read_mention(concept: str, flags: str) -> Mention:
    statuses = [STATUS_FLAGS[flag] for flag in flags if flag in STATUS_FLAGS]
    if concept not in CONCEPTS:
        raise CorpusError(f"unknown concept {concept!r}")
    if not set(flags) <= {*STATUS_FLAGS, "h", "o"} or len(statuses) > 1:
        raise CorpusError(f"bad flags {flags!r}")
    return Mention(
        concept,
        statuses[0] if statuses else "present",
        "past" if "h" in flags else "current",
        "other" if "o" in flags else "patient",
    )


def read_sentence(line: str) -> Sentence:
    body, _, codes = line.partition(" ## ")
    parts = MENTION.split(body.strip())
    pieces = [Piece(parts[0])]
    for at in range(1, len(parts), 4):
        words, concept, flags, between = parts[at : at + 4]
        pieces += [Piece(words, read_mention(concept, flags or "")), Piece(between)]
    if any(re.search(r"[{}]|##", piece.text) for piece in pieces):
        raise CorpusError("stray markup")
    for code in codes.split():
        if code[:2] not in DOMAINS or code[2:] not in POLARITIES:
            raise CorpusError(f"unknown domain code {code!r}")
    return Sentence(pieces, {DOMAINS[code[:2]]: POLARITIES[code[2:]] for code in codes.split()})


def read_file(path: Path) -> list[Note]:
    notes: list[Note] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        try:
            if line.startswith("=== "):
                notes.append(Note(line[4:].strip()))
            elif line.strip():
                if not notes:
                    raise CorpusError("text before the first '=== id' line")
                note, sentence = notes[-1], read_sentence(line)
                sentence.start = len(note.text)
                note.sentences.append(sentence)
                note.text += sentence.text + (" " if sentence.text.endswith((".", "?", "!", '"')) else "\n")
            elif notes and notes[-1].text:
                notes[-1].text = notes[-1].text.rstrip() + "\n\n"
        except CorpusError as error:
            raise CorpusError(f"{path}:{number}: {error}") from None
    return notes


def read_folder(folder: Path) -> list[Note]:
    notes = [note for path in sorted(folder.glob("*.notes")) for note in read_file(path)]
    if not notes:
        raise CorpusError(f"{folder} holds no notes in *.notes files")
    return notes


def add_contexts(notes: list[Note], binary: Path) -> None:
    """Asks the binary for each sentence's section, so that the model trains on what it will be given."""
    lines = "".join(json.dumps({"note_id": note.note_id, "text": note.text}) + "\n" for note in notes)
    output = subprocess.run([binary, "split"], input=lines.encode(), stdout=subprocess.PIPE, check=True).stdout
    for note, line in zip(notes, output.splitlines(), strict=True):
        found = json.loads(line)["sentences"]
        for sentence in note.sentences:
            last = sentence.start + len(sentence.text) - 1
            sentence.context = next(each["context"] for each in found if each["end"] > last)
