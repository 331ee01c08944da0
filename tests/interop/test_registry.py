"""Records from Confluent's own serializer, and their schemas over TLS."""

import json
import os
import ssl
import subprocess
import threading
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from conftest import BINARY, parsed

SCHEMA = {
    "type": "record",
    "name": "Note",
    "fields": [
        {"name": "NOTE_ID", "type": "long"},
        {"name": "MRN", "type": {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 10}},
        {"name": "NOTE_TEXT", "type": ["null", "string"]},
        {"name": "NOTE_DATETIME", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    ],
}


@pytest.fixture
def annotate(tmp_path):
    """The command for one record, its environment, and the registry's certificate."""
    client = SchemaRegistryClient.new_client({"url": "mock://"})
    time = datetime(2030, 1, 31, 14, 5, tzinfo=UTC)
    note = {"NOTE_ID": 1, "MRN": Decimal(4711), "NOTE_TEXT": "Café: reports insomnia.", "NOTE_DATETIME": time}
    record, key, certificate = tmp_path / "record", tmp_path / "key.pem", tmp_path / "certificate.pem"
    serialize = AvroSerializer(client, json.dumps(SCHEMA))
    record.write_bytes(serialize(note, SerializationContext("notes", MessageField.VALUE)))

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            schema = client.get_schema(int(self.path.removeprefix("/schemas/ids/")))
            body = json.dumps({"schema": schema.schema_str}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {"NOTEPULSE_INTAKE__REGISTRY_URL": f"https://127.0.0.1:{server.server_port}"}
        yield [BINARY, "annotate", "--with-text", record], environment, str(certificate)
        server.shutdown()


def test_a_record_is_read_with_its_schema(annotate):
    command, environment, certificate = annotate
    ran = subprocess.run(command, env=environment | {"SSL_CERT_FILE": certificate}, capture_output=True, timeout=120)
    summary = parsed(ran.stdout.decode())[-1]
    fields = [summary[name] for name in ["patient_id", "note_id", "time", "text"]]
    assert fields == ["4711", "1", "2030-01-31T14:05:00Z", "Café: reports insomnia."]


def test_an_unknown_certificate_is_not_trusted(annotate):
    command, environment, _ = annotate
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        warning = next((line for line in process.stderr if "schema registry" in line), "")
        process.kill()
        assert "certificate" in warning and process.stdout.read() == ""
