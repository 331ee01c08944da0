"""Times the risk stage on many summaries: its speed, its memory, the restore of its state, and one long chart."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from confluent_kafka import Producer

from service import BINARY, ENVIRONMENT, Service, Site, finish

START = datetime(2020, 1, 1, tzinfo=UTC)
OWN_FIELDS = ["patient_id", "note_id", "summary_id", "event_id", "time"]
LONG_CHART = 5000


def templates(binary: str, notes: Path) -> list[str]:
    """The summaries of the notes, each without its ids and its opening brace."""
    output = subprocess.run([binary, "annotate", notes], env=ENVIRONMENT, check=True, capture_output=True).stdout
    summaries = [event for event in map(json.loads, output.splitlines()) if event["type"] == "summary"]
    return [json.dumps({key: value for key, value in it.items() if key not in OWN_FIELDS})[1:] for it in summaries]


def summaries(known: list[str], count: int, patients: int, days: float) -> Iterator[tuple[str, str]]:
    for number in range(count):
        patient, at = f"patient-{number % patients}", (START + timedelta(days=days * number / count)).isoformat()
        values = [patient, f"note-{number}", f"{number:032x}", f"{number:032x}", at]
        own = ",".join(f'"{field}":"{value}"' for field, value in zip(OWN_FIELDS, values, strict=True))
        yield patient, f"{{{own},{known[(number + number // patients) % len(known)]}"


def time_file(binary: str, records: Iterator[tuple[str, str]]) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{summary}\n" for _, summary in records)
        file.flush()
        started = time.perf_counter()
        finish(subprocess.Popen([binary, "risk", file.name], stdout=subprocess.DEVNULL))
        return time.perf_counter() - started


def time_stage(site: Site, records: Iterator[tuple[str, str]], count: int) -> None:
    Service(site, "--stages", "risk").stop()
    settings = {"compression.type": "lz4", "partitioner": "murmur2_random", "linger.ms": 50}
    producer = Producer({"bootstrap.servers": site.brokers} | settings)
    for number, (patient, summary) in enumerate(records):
        producer.produce(site.topic("summaries"), summary, patient)
        if number % 10_000 == 0:
            producer.flush()
    producer.flush()

    service = Service(site, "--stages", "risk")
    seconds = service.until(lambda: service.committed("risk") >= count)
    print(f"| `run --stages risk`, {count:,} summaries | {seconds:.1f} | {service.stop()[1]:,.0f} |", flush=True)
    started, service = time.perf_counter(), Service(site, "--stages", "risk")
    service.until(lambda: service.logged().count("restored") == 12)
    seconds, notes = time.perf_counter() - started, service.metric('state_entries{kind="notes"}')
    print(f"| a restart, until {notes:,.0f} notes are restored | {seconds:.1f} | {service.stop()[1]:,.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="notes whose summaries are repeated under new ids")
    parser.add_argument("--brokers", help="a broker of your own, on which it leaves some gigabytes")
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--count", type=int, default=1_000_000, help="there are five to a patient")
    arguments = parser.parse_args()
    known, count = templates(arguments.binary, arguments.notes), arguments.count

    print("| input | seconds | peak MB |\n| --- | --- | --- |")
    for patients, days in [(LONG_CHART // 5, 300), (1, 300), (1, -300), (1, 3)]:
        seconds = time_file(arguments.binary, summaries(known, LONG_CHART, patients, days))
        chart = f"{patients:,} patients" if patients > 1 else "one patient"
        span = f"{abs(days)} days{', newest first' if days < 0 else ''}"
        print(f"| `risk`, {LONG_CHART:,} summaries of {chart} in {span} | {seconds:.2f} | |", flush=True)
    if arguments.brokers:
        time_stage(Site(arguments.binary, arguments.brokers), summaries(known, count, count // 5, 300), count)


if __name__ == "__main__":
    main()
