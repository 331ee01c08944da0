import json
import os
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("NOTEPULSE_BINARY", str(PROJECT / "target/debug/notepulse"))

MARKUP = '</q></script><img src="x" onerror="document.title=1"><style>*{display:none}</style>'
ODD_PATIENT = f"=cmd|' /C calc'!A0;{MARKUP}"
ODD_TEXT = (
    f'=HYPERLINK("x") 😀 café, she reports "insomnia" {MARKUP} and [anxiety](x).\n'
    "\\.\n"
    "+Endorses suicidal ideation \x00\x1b tonight.\n"
    f"@She has had {'very, ' * 90}poor sleep {'again and ' * 40}again.\n"
    "- Denies hallucinations. Her father had depression. History of panic attacks as a child."
)


def notepulse(*arguments, text="", status=0, folder=None):
    ran = subprocess.run([BINARY, *map(str, arguments)], input=text.encode(), capture_output=True, cwd=folder)
    assert ran.returncode == status, ran.stderr.decode()
    return ran.stdout.decode() if status == 0 else ran.stdout.decode() + ran.stderr.decode()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parsed(text):
    return [json.loads(line) for line in text.split("\n") if line]


@pytest.fixture(scope="session")
def ward():
    """The demo's ward, and what an export must take care over. Text with GONE in it no longer stands."""
    time = "2030-03-20T10:00:00Z"

    def note(patient, note_id, text, **more):
        return {"patient_id": patient, "note_id": note_id, "time": time, "text": text, **more}

    odd = [
        note(ODD_PATIENT, MARKUP, ODD_TEXT, note_type=MARKUP, encounter_id=MARKUP),
        {"type": "encounter", "patient_id": ODD_PATIENT, "encounter_id": MARKUP, "admitted": time, "location": MARKUP},
        note("numbered", 41, "GONE is her fatigue, and she is suicidal.", updated=time),
        note("numbered", 41, "Reports nightmares.", updated="2030-03-21T10:00:00Z"),
        note("numbered", 42, "Reports anxiety."),
        note("old id", 42, "Reports paranoia."),
        note("old id", 3_000_000_000, "Reports irritability."),
        {"type": "merge", "patient_id": "old id", "into": "numbered"},
        note("numbered", "misfiled", "GONE: she wants to die and feels hopeless."),
        {"patient_id": "numbered", "note_id": "misfiled", "retracted": True},
        note("GONE erased", "n", "GONE: he wants to die."),
        {"type": "erasure", "patient_id": "GONE erased"},
        {"note_id": "no patient, no time", "text": "Reports insomnia."},
    ]
    return (PROJECT / "src/cli/demo/ward.jsonl").read_text() + lines(odd)


@pytest.fixture(scope="session")
def events(ward):
    return notepulse("annotate", "--with-text", text=ward)
