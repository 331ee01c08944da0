"""The service as a process on topics of its own, for benchmarks."""

import os
import re
import subprocess
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Callable
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
BINARY = str(PROJECT / "target/release/notepulse")
ENVIRONMENT = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
TOPICS = ["notes", "symptoms", "sentiments", "summaries", "risks", "alerts", "state", "dead_letters"]


class Site:
    """New topics, which stay on the broker afterwards."""

    def __init__(self, binary: str, brokers: str) -> None:
        self.binary, self.brokers, self.name = binary, brokers, f"bench-{uuid.uuid4().hex[:8]}"
        topics = {f"NOTEPULSE_TOPICS__{topic.upper()}": self.topic(topic) for topic in TOPICS}
        own = {"NOTEPULSE_KAFKA__GROUP": self.name, "NOTEPULSE_KAFKA__BROKERS": brokers, "NOTEPULSE_LOG": "info"}
        self.environment = ENVIRONMENT | topics | own

    def topic(self, kind: str) -> str:
        return f"{self.name}.{kind}"

    def send(self, notes: Path) -> None:
        subprocess.run([self.binary, "send", notes], env=self.environment, check=True, capture_output=True)


class Service:
    def __init__(self, site: Site, *flags: str) -> None:
        self.log = tempfile.NamedTemporaryFile("w+")  # noqa: SIM115
        command = [site.binary, "run", "--listen", "127.0.0.1:0", *flags]
        self.process = subprocess.Popen(command, stderr=self.log, env=site.environment)
        self.until(lambda: "assigned" in self.logged())
        self.address = re.findall(r"http://\S+", self.logged())[0]

    def logged(self) -> str:
        return Path(self.log.name).read_text()

    def metric(self, start: str) -> float:
        """The sum of the series whose name and labels start so."""
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.address) as response:
            series = response.read().decode().splitlines()
        return sum(float(line.split()[-1]) for line in series if line.startswith(f"notepulse_{start}"))

    def committed(self, stage: str) -> float:
        return self.metric(f'notes_total{{stage="{stage}"}}')

    def until(self, condition: Callable[[], bool]) -> float:
        """Waits, and returns for how many seconds."""
        started = time.perf_counter()
        while not condition():
            if self.process.poll() is not None:
                raise SystemExit(self.logged())
            time.sleep(0.05)
        return time.perf_counter() - started

    def stop(self) -> tuple[float, float]:
        """Returns the CPU seconds and the peak megabytes."""
        self.process.terminate()
        return finish(self.process)


def finish(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{process.args!r} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
