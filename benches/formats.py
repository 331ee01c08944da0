"""Times reading each format: many notes, and one note of growing size. `split` reads notes without the model."""

import argparse
import base64
import csv
import gzip
import html
import io
import json
import statistics
import string
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from service import BINARY
from throughput import Timing, time_command

HL7_ESCAPES = str.maketrans({"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "&": "\\T\\", "~": "\\R\\", "\r": ""})
RTF_ESCAPES = str.maketrans({"\\": "\\\\", "{": r"\{", "}": r"\}", "\n": "\\par\n"})


def as_json(texts: list[str]) -> str:
    return "".join(json.dumps({"note_id": n, "patient_id": "p", "text": text}) + "\n" for n, text in enumerate(texts))


def as_csv(texts: list[str]) -> str:
    table = io.StringIO()
    csv.writer(table).writerows([["note_id", "person_id", "note_text"], *([n, 1, t] for n, t in enumerate(texts))])
    return table.getvalue()


def as_hl7(texts: list[str]) -> str:
    def message(number: int, text: str) -> str:
        header = f"MSH|^~\\&|||||203001311405-0500||MDM^T02|{number}|P|2.5\rPID|1||p\rTXA|1|PN{'|' * 10}{number}\r"
        return header + "".join(f"OBX|1|TX|||{line}||||||F\r" for line in text.translate(HL7_ESCAPES).split("\n"))

    return "".join(message(number, text) for number, text in enumerate(texts))


def as_fhir(texts: list[str]) -> str:
    def resource(number: int, text: str) -> str:
        content = [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}]
        subject = {"reference": "Patient/p"}
        return json.dumps(
            {"resourceType": "DocumentReference", "id": str(number), "subject": subject, "content": content}
        )

    return "\n".join(resource(number, text) for number, text in enumerate(texts))


def elements(name: str, text: str) -> str:
    return "".join(f"<{name}>{html.escape(line)}</{name}>" for line in text.split("\n"))


def cda(text: str) -> str:
    section = f"<component><section><text>{elements('paragraph', text)}</text></section></component>"
    return f"<ClinicalDocument><component><structuredBody>{section}</structuredBody></component></ClinicalDocument>"


FORMATS: dict[str, Callable[[list[str]], str | bytes]] = {
    "JSON": as_json,
    "JSON in gzip": lambda texts: gzip.compress(as_json(texts).encode(), 1),
    "CSV": as_csv,
    "HL7 MDM": as_hl7,
    "FHIR": as_fhir,
    "C-CDA in FHIR": lambda texts: as_fhir([cda(text) for text in texts]),
    "RTF in JSON": lambda texts: as_json([r"{\rtf1 " + text.translate(RTF_ESCAPES) + "}" for text in texts]),
    "HTML in JSON": lambda texts: as_json([elements("div", text) for text in texts]),
}


def write(path: str, form: str, texts: list[str]) -> None:
    content = FORMATS[form](texts)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def measure(command: list[str], form: str, texts: list[str], runs: int) -> Timing:
    with tempfile.NamedTemporaryFile() as file:
        # A child's peak memory starts from its parent's, so the input is made in a process of its own.
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write, file.name, form, texts).result()
        timings = [time_command([*command, file.name]) for _ in range(runs)]
    middle = statistics.median_low(timing.seconds for timing in timings)
    return next(timing for timing in timings if timing.seconds == middle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="JSON Lines")
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--runs", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--with-model", action="store_true", help="times `annotate` on one note of each size instead")
    arguments = parser.parse_args()
    texts = [json.loads(line)["text"] for line in arguments.notes.read_bytes().splitlines() if line.strip()]
    whole = "\n\n".join(texts)
    usual, huge = len(whole) // len(texts), (whole * (5_000_000 // len(whole) + 1))[:5_000_000]
    notes = {
        "a usual note": huge[:usual],
        "10 times that": huge[: 10 * usual],
        "0.5 MB": huge[:500_000],
        "5 MB": huge,
        "5 MB, no punctuation": huge.translate(dict.fromkeys(map(ord, string.punctuation + "\n"), " ")),
    }
    if arguments.with_model:
        print("| note | words/s | seconds | peak MB |\n| --- | --- | --- | --- |")
        for name, text in notes.items():
            timing = measure([arguments.binary, "annotate", "--threads", "1"], "HL7 MDM", [text], arguments.runs)
            speed = len(text.split()) / timing.seconds
            print(f"| {name} | {speed:,.0f} | {timing.seconds:.2f} | {timing.peak_megabytes:.0f} |", flush=True)
        return
    inputs = {f"{20 * len(texts):,} notes": 20 * texts} | {name: [text] for name, text in list(notes.items())[1:]}
    print(f"| seconds | {' | '.join(inputs)} | peak MB |\n{'| --- ' * (len(inputs) + 2)}|")
    for name in FORMATS:
        timings = [measure([arguments.binary, "split"], name, texts, arguments.runs) for texts in inputs.values()]
        seconds = " | ".join(f"{timing.seconds:.2f}" for timing in timings)
        print(f"| {name} | {seconds} | {max(timing.peak_megabytes for timing in timings):.0f} |", flush=True)


if __name__ == "__main__":
    main()
