"""Reads notes through the binary, so that the model trains on the very sentences that it will be given."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from labels import DOMAINS, POLARITIES, SAFETY_CONCEPTS
from sentences import WORD, Sentence, Word, target

# A labelled note as `notepulse convert` writes it. An unlabelled one has only `note_id` and `text`.
Note = dict[str, Any]
# What the mentions of a note tell: everything, or only the attributes of some spans.
Coverage = Literal["complete", "attributes"]

ATTRIBUTES = ["status", "temporality", "experiencer"]


class TrainingError(Exception):
    """A fault in the data or the call, in words for the user."""


@dataclass
class Binary:
    path: Path
    # Whether to go on without the inputs that the binary rejects. It names each of them.
    is_lenient: bool = False

    def run(self, *arguments: str | Path, notes: list[Note] | None = None) -> list[Any]:
        """The JSON lines that a command writes. It reports its own errors."""
        lines = "".join(json.dumps(note) + "\n" for note in notes or [])
        result = subprocess.run(
            [self.path, *arguments],
            input=lines.encode(),
            stdout=subprocess.PIPE,
            env=os.environ | {"NOTEPULSE_LOG": "warn"},
        )
        if result.returncode not in (0, int(self.is_lenient)):
            raise TrainingError(f"`notepulse {arguments[0]}` failed; nothing was trained")
        return [json.loads(line) for line in result.stdout.splitlines()]

    def labelled(self, paths: list[Path]) -> list[Note]:
        return self.run("convert", *paths) if paths else []

    def unlabelled(self, paths: list[Path]) -> list[Note]:
        found = self.run("split", *paths) if paths else []
        return [{"note_id": note["note_id"], "text": note["text"]} for note in found]

    def texts(self, paths: list[Path]) -> list[Note]:
        """Notes that may or may not be labelled."""
        is_labelled = {
            path: subprocess.run([self.path, "convert", path], capture_output=True).returncode < 2 for path in paths
        }
        return [note for path in paths for note in (self.labelled if is_labelled[path] else self.unlabelled)([path])]

    def sentences(self, notes: list[Note], coverage: Coverage = "complete") -> list[Sentence]:
        texts = [{"note_id": "note", "text": note["text"]} for note in notes]
        splits = self.run("split", notes=texts) if notes else []
        return [
            labelled_sentence(note, place, coverage)
            for note, split in zip(notes, splits, strict=True)
            for place in split["sentences"]
            if place["body_start"] < place["end"]
        ]


def is_warning(mention: dict[str, Any]) -> bool:
    attributes = mention["status"] in ("present", "possible"), mention["temporality"], mention["experiencer"]
    return mention["concept"] in SAFETY_CONCEPTS and attributes == (True, "current", "patient")


def labelled_sentence(note: Note, place: dict[str, Any], coverage: Coverage) -> Sentence:
    start, end = place["body_start"], place["end"]
    is_complete = coverage == "complete" and "symptoms" in note
    mentions = [each for each in note.get("symptoms", []) if each["start"] < end and each["end"] > start]
    words, previous = [], None
    for match in WORD.finditer(note["text"], start, end):
        mention = next(
            (each for each in mentions if each["start"] < match.end() and each["end"] > match.start(1)), None
        )
        classes = {head: mention.get(head) for head in ATTRIBUTES} if mention else {}
        if is_complete and mention:
            classes |= {"tags": "inside" if mention is previous else "begin", "concept": mention["concept"]}
        elif is_complete:
            classes = {"tags": "outside"}
        words.append(Word(match[0], target(**classes)))
        previous = mention
    sentence = Sentence(words, place["context"])
    if is_complete:
        if all(mention["concept"] for mention in mentions):
            sentence.warning = float(any(map(is_warning, mentions)))
        add_domains(
            sentence, [each for each in note["sentences"] if each["start"] < end and each["end"] > start], place
        )
    return sentence


def add_domains(sentence: Sentence, labelled: list[dict[str, Any]], place: dict[str, Any]) -> None:
    for row, domain in zip(sentence.domains, DOMAINS, strict=True):
        own = [each for each in labelled if domain in each["domains"]]
        # Of a labelled sentence that the splitter divides, nobody knows which part has the domain.
        is_divided = any(overlap(each, place) < 0.8 * (each["end"] - each["start"]) for each in own)
        if labelled and not own:
            row[0] = 1
        elif not is_divided:
            for each in own:
                row[1 + POLARITIES.index(each["domains"][domain])] += 1 / len(own)


def overlap(a: dict[str, Any], b: dict[str, Any]) -> int:
    return int(min(a["end"], b["end"]) - max(a["start"], b["start"]))
