"""A registry behind TLS and a password goes down under a running view, which must wait, say why, and lose nothing.

    python bench/formats/outage.py

The registry is a second Riffle's, behind a small proxy. It needs openssl, and what clients.py does.
"""

import base64
import json
import os
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness import HOST, check, create_topics, eventually, server

PASSWORD = "correct-horse-battery"


class Proxy(BaseHTTPRequestHandler):
    target = ""
    fault = None

    def do_GET(self):
        status, body = 401, b"{}"
        if Proxy.fault == "silent":
            time.sleep(10)
            return
        if Proxy.fault == "missing":
            status, body = 404, b"<html>no such site</html>"
        elif self.headers["Authorization"] == "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode():
            try:
                status, body = 200, urllib.request.urlopen(Proxy.target + self.path).read()
            except urllib.error.HTTPError as error:
                status, body = error.code, error.read()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def start_proxy(directory):
    certificate, key = directory / "registry.crt", directory / "registry.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=registry", "-out", certificate, "-keyout", key]
        + ["-addext", f"subjectAltName=IP:{HOST}"],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    proxy = ThreadingHTTPServer((HOST, 0), Proxy)
    proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    os.environ.update(RIFFLE_SCHEMAREGISTRY_USERNAME="me", RIFFLE_SCHEMAREGISTRY_PASSWORD=PASSWORD)
    return [
        f"--schema-registry-url=https://{HOST}:{proxy.server_port}",
        "--riffle.schema-registry.ssl-bundle=registry",
        f"--spring.ssl.bundle.pem.registry.truststore.certificate=file:{certificate}",
    ]


def main():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        with server(directory / "registry") as holder, server(directory / "riffle", *start_proxy(directory)) as riffle:
            Proxy.target = holder.url + "/registry"
            registry = SchemaRegistryClient({"url": Proxy.target})
            producer = Producer({"bootstrap.servers": riffle.kafka, "log_level": 2})
            create_topics(riffle.kafka, 2, "numbers")

            def send(version):
                fields = [{"name": "n", "type": "int"}, {"name": f"new{version}", "type": "int", "default": 0}]
                serializer = AvroSerializer(registry, json.dumps({"type": "record", "name": "N", "fields": fields}))
                for n in range(1000):
                    producer.produce("numbers", serializer({"n": n}, SerializationContext("numbers", MessageField.VALUE)))
                producer.flush()

            send(1)
            riffle.sql("CREATE TABLE numbers WITH (topic = 'numbers', format = 'avro'); CREATE MATERIALIZED VIEW v AS SELECT count(n) FROM numbers")
            check("a registry behind TLS and a password is read", riffle.sql("SELECT * FROM v"), [[1000]])
            answers = []
            for version, fault, why in [(2, "silent", "it does not answer in time"), (3, "missing", "it answers HTTP 404")]:
                Proxy.fault = fault
                send(version)
                eventually(f"the view says that {why}", lambda: riffle.call("/v1/views/v").get("failure", "").endswith(why), True)
                answers.append(riffle.call("/v1/views/v")["failure"])
                Proxy.fault = None
                eventually("and runs again by itself", lambda: riffle.call("/v1/views/v")["state"], "running")
                check("with every message and no error", (riffle.sql("SELECT * FROM v"), riffle.errors("v")["error_count"]), ([[1000 * version]], 0))
            producer.produce("numbers", b"\0\0\0\1\0\2")
            producer.flush()
            riffle.sql("SELECT * FROM v")
            check("an unknown id is an error of its message", [e["detail"] for e in riffle.errors("v")["errors"]], ["the Schema Registry has no schema with id 256"])
            check("the password is in no answer and no log", PASSWORD in "".join(answers) + riffle.log.read_text(), False)


if __name__ == "__main__":
    main()
