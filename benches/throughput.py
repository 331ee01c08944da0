"""Times the binary on a file of JSON notes: from files, on extreme inputs, and through Kafka if a broker is given."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from service import BINARY, ENVIRONMENT, Service, Site, finish


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def time_command(command: list[str]) -> Timing:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=ENVIRONMENT | {"NOTEPULSE_LOG": "warn"})
    usage = finish(process)
    return Timing(time.perf_counter() - started, *usage)


def time_service(binary: str, flags: list[str], brokers: str, notes: Path, count: int) -> Timing:
    """From the assignment of the partitions to the last commit, on new topics that already hold the notes."""
    site = Site(binary, brokers)
    site.send(notes)
    service = Service(site, "--stages", "extract", *flags)
    return Timing(service.until(lambda: service.committed("extract") >= count), *service.stop())


def report(name: str, words: int, runs: int, measure: Callable[..., Timing], *arguments: object) -> None:
    timings = [measure(*arguments) for _ in range(runs)]
    seconds = statistics.median(timing.seconds for timing in timings)
    cpu_seconds = statistics.median(timing.cpu_seconds for timing in timings)
    peak = max(timing.peak_megabytes for timing in timings)
    print(f"| {name} | {words / seconds:,.0f} | {seconds:.2f} | {cpu_seconds:.2f} | {peak:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="JSON Lines, each note with a patient")
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--brokers", help="a broker of your own, on which the benchmark leaves its topics")
    parser.add_argument("--runs", type=int, default=3, help="each time is the median of this many")
    arguments = parser.parse_args()
    binary, notes, runs = arguments.binary, arguments.notes, arguments.runs
    texts = [json.loads(line)["text"] for line in notes.read_bytes().splitlines() if line.strip()]
    words = sum(len(text.split()) for text in texts)
    flags = ["--device", arguments.device, "--no-cache", "--threads"]

    print("| input | words/s | seconds | CPU seconds | peak MB |\n| --- | --- | --- | --- | --- |")
    for threads in sorted({1, os.cpu_count() or 1}):
        own = [*flags, str(threads)]
        report(f"`annotate`, threads: {threads}", words, runs, time_command, [binary, "annotate", *own, notes])
        if arguments.brokers:
            service = binary, own, arguments.brokers, notes, len(texts)
            report(f"`run`, threads: {threads}", words, runs, time_service, *service)
    report("`split`", words, runs, time_command, [binary, "split", notes])

    whole = "\n\n".join(texts)
    extremes = {
        "one short note, with start-up": texts[0][:500],
        "all notes as one": whole,
        "all notes as one, with no punctuation or line breaks": " ".join(re.sub(r"[^\w\s]", "", whole).split()),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in extremes.items():
            path = Path(folder, "note.txt")
            path.write_text(text, encoding="utf-8")
            report(name, len(text.split()), runs, time_command, [binary, "annotate", *flags, "1", path])


if __name__ == "__main__":
    main()
