import json
import os
import subprocess
from pathlib import Path

import pytest

from labels import PROJECT
from notes import Binary


@pytest.fixture(scope="session")
def binary():
    return Binary(Path(os.environ.get("NOTEPULSE_BINARY", PROJECT / "target/debug/notepulse")))


@pytest.fixture(scope="session")
def annotate(binary):
    def events(text, kind, *flags):
        command = [binary.path, "annotate", *flags]
        output = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout
        return [event for event in map(json.loads, output.splitlines()) if event["type"] == kind]

    return events
