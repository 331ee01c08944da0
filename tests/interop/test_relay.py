"""A note's way to a pager: the real broker, the service, the relay and a hook of our own."""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

from confluent_kafka.admin import AdminClient

from conftest import BINARY, PROJECT, lines, notepulse


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def test_an_alert_reaches_a_hook_that_fails_at_first(tmp_path):
    bodies, refusals = queue.Queue(), [422, 503, 302]

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not refusals:
                bodies.put(body)
            self.send_response(refusals.pop() if refusals else 204)
            self.send_header("Location", "/login")
            self.end_headers()

    with ExitStack() as stack:

        def start(*command, **variables):
            process = stack.enter_context(subprocess.Popen(command, env=os.environ | variables))
            stack.callback(process.terminate)

        hook, port = stack.enter_context(HTTPServer(("127.0.0.1", 0), Hook)), free_port()
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        stack.callback(hook.shutdown)
        brokers = f"127.0.0.1:{port}"
        start(PROJECT / "deploy/dev-broker", port, CONTROLLER_PORT=free_port())
        notepulse("setup")
        start(BINARY, "run", "--brokers", brokers, "--listen", "127.0.0.1:0", NOTEPULSE_TOPICS__PARTITIONS="1")
        admin, deadline = AdminClient({"bootstrap.servers": brokers}), time.monotonic() + 120
        while "notepulse.alerts" not in admin.list_topics(timeout=120).topics:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        url = f"http://127.0.0.1:{hook.server_port}"
        start(
            sys.executable,
            PROJECT / "deploy/alert_relay.py",
            "--brokers",
            brokers,
            "--url",
            url,
            "--since",
            "2020-01-01T00:00:00Z",
            "--refused",
            tmp_path / "refused",
            no_proxy="127.0.0.1",
        )

        note = {"patient_id": "p", "text": "She wants to die."}
        live, old = (
            {"note_id": "live", "time": datetime.now(UTC).isoformat()},
            {"note_id": "old", "time": "2020-01-01T00:00:00Z"},
        )
        notepulse(
            "send",
            "--brokers",
            brokers,
            text=lines(
                [
                    note | old | {"note_id": "refused", "encounter_id": "e"},
                    note | live,
                    note | old,
                    note | live | {"retracted": True},
                ]
            ),
        )
        found = [bodies.get(timeout=120) for _ in range(3)]

    expected = [("live", "raised", "page"), ("old", "raised", "worklist"), ("live", "withdrawn", "page")]
    assert [(body["note_id"], body["state"], body["route"]) for body in found] == expected
    assert found[0]["alert_id"] == found[2]["alert_id"] and "die" not in json.dumps(found)
    assert len((tmp_path / "refused").read_text().splitlines()) == 1
