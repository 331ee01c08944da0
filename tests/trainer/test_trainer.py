import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import augment
import corpus
from encoding import encode
from labels import DOMAINS, PROJECT, TAGS

BINARY = Path(os.environ.get("NOTEPULSE_BINARY", PROJECT / "target/debug/notepulse"))
MARKUP = """=== a
FAMILY HISTORY:
Café owner father {drank|alcohol_use|ho}.

HPI: Denies {SI|suicidal_ideation|n}/{low mood|depressed_mood|n}. ## TC+ MO+
"""


def read(tmp_path, markup):
    (tmp_path / "a.notes").write_text(markup, encoding="utf-8")
    return corpus.read_folder(tmp_path)


def test_markup_becomes_text_sections_and_targets(tmp_path):
    notes = read(tmp_path, MARKUP)
    corpus.add_contexts(notes, BINARY)
    _, father, denial = notes[0].sentences
    assert notes[0].text == "FAMILY HISTORY:\nCafé owner father drank.\n\nHPI: Denies SI/low mood. "
    assert (father.context, denial.context) == ("family history", "present illness")
    assert father.pieces[1].mention == corpus.Mention("alcohol_use", "present", "past", "other")

    tokenizer = Tokenizer.from_file(str(PROJECT / "onnx/bundle/tokenizer.json"))
    example = encode(tokenizer, denial)
    tagged = zip(example.ids, example.token_targets["tags"], strict=True)
    in_mentions = [(tokenizer.id_to_token(token), TAGS[tag]) for token, tag in tagged if tag > 0]
    assert in_mentions == [("si", "begin"), ("low", "begin"), ("mood", "inside")]
    assert [code for code, target in zip(DOMAINS, example.domain_targets, strict=True) if target == 1] == ["MO", "TC"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{sad|sadness}", "unknown concept"),
        ("{sad|depressed_mood|nu}", "bad flags"),
        ("{sad", "stray markup"),
        ("Sad. ## MD-", "unknown domain code"),
    ],
)
def test_faults_name_their_line(tmp_path, line, message):
    with pytest.raises(corpus.CorpusError, match=f"a.notes:2: {message}"):
        read(tmp_path, f"=== a\n{line}\n")


def test_augmentation_keeps_every_label():
    rng = random.Random(7)
    for note in corpus.read_folder(PROJECT / "onnx/train/corpus"):
        for sentence in note.sentences:
            rough = augment.roughen(sentence, rng)
            assert rough.domains == sentence.domains
            assert Counter(p.mention for p in rough.pieces) == Counter(p.mention for p in sentence.pieces)


def test_a_trained_bundle_runs_in_the_binary_and_knows_its_corpus(tmp_path):
    read(tmp_path, MARKUP)
    bundle = tmp_path / "bundle"
    arguments = ["--corpus", tmp_path, "--out", bundle, "--binary", BINARY, "--version", "tiny", "--epochs", "40"]
    subprocess.run([sys.executable, PROJECT / "onnx/train/train.py", *arguments], check=True)

    text = b"HPI: Denies SI/low mood."
    output = subprocess.run([BINARY, "annotate", "--model", bundle], input=text, stdout=subprocess.PIPE, check=True)
    events = [json.loads(line) for line in output.stdout.splitlines()]
    symptoms = [(event["text"], event["concept"], event["status"]) for event in events if event["type"] == "symptom"]
    assert symptoms == [("SI", "suicidal_ideation", "absent"), ("low mood", "depressed_mood", "absent")]
    assert events[0]["model"].startswith("tiny.")
