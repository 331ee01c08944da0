"""Times notes from being produced until their alert can be read, at a share of the service's full load."""

import argparse
import json
import random
import statistics
import threading
import time
from pathlib import Path

from confluent_kafka import Consumer, Producer

from service import BINARY, Service, Site

PATIENTS = 200
WARM_UP_SECONDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="JSON Lines; each text is given a sentence that alerts")
    parser.add_argument("--brokers", required=True, help="a broker of your own, on which it leaves its topics")
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--load", type=float, default=0.5)
    parser.add_argument("--seconds", type=float, default=90)
    arguments = parser.parse_args()
    texts = [json.loads(line)["text"] for line in arguments.notes.read_bytes().splitlines() if line.strip()]
    site = Site(arguments.binary, arguments.brokers)
    service, sent, read = Service(site), list[float](), dict[int, float]()
    service.until(lambda: service.logged().count("restored") == 12)
    connection = {"bootstrap.servers": arguments.brokers, "socket.nagle.disable": True}
    producer = Producer(connection | {"linger.ms": 0})

    def produce() -> None:
        # An encounter of its own keeps the sentence from being taken for a copy.
        number = len(sent)
        text = texts[number % len(texts)] + "\n\nMSE: Endorses suicidal ideation."
        note = {"note_id": number, "encounter_id": number, "patient_id": number % PATIENTS, "text": text}
        sent.append(time.perf_counter())
        producer.produce(site.topic("notes"), json.dumps(note), str(note["patient_id"]))

    for _ in texts:
        produce()
    full_rate = len(texts) / service.until(lambda: service.committed("risk") >= len(sent))

    reading = {"group.id": site.name, "isolation.level": "read_committed", "auto.offset.reset": "earliest"}
    consumer, is_done = Consumer(connection | reading), threading.Event()
    consumer.subscribe([site.topic("alerts")])

    def consume() -> None:
        while not is_done.is_set():
            if (message := consumer.poll(0.1)) and (alert := json.loads(message.value()))["kind"] == "suicide_risk":
                read.setdefault(int(alert["note_id"]), time.perf_counter())

    reader = threading.Thread(target=consume, daemon=True)
    reader.start()
    chance, started, due = random.Random(1), time.perf_counter(), 0.0
    while (due := due + chance.expovariate(arguments.load * full_rate)) < WARM_UP_SECONDS + arguments.seconds:
        time.sleep(max(0, started + due - time.perf_counter()))
        produce()
    service.until(lambda: len(read) == len(sent))
    is_done.set()
    reader.join()
    producer.flush()
    service.stop()

    times = [1000 * (read[number] - at) for number, at in enumerate(sent) if at > started + WARM_UP_SECONDS]
    percentiles = statistics.quantiles(times, n=100)
    print(f"full load: {full_rate:.1f} notes/s; {len(times)} notes at random times, at {arguments.load:.0%} of it")
    print(f"ms: p50 {percentiles[49]:.0f}, p90 {percentiles[89]:.0f}, p99 {percentiles[98]:.0f}, most {max(times):.0f}")


if __name__ == "__main__":
    main()
