"""The real jar as a process of its own, on free loopback ports, for the checks in this folder."""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path

from confluent_kafka import Consumer
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.serialization import MessageField, SerializationContext

HOST = "127.0.0.1"
ROOT = Path(__file__).resolve().parents[2]
JAR = ROOT / "app/target/riffle.jar"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def check(what, found, expected):
    if found != expected:
        raise SystemExit(f"FAILED {what}:\n  found    {str(found)[:3000]}\n  expected {str(expected)[:3000]}")
    print("ok", what, flush=True)


def eventually(what, find, expected, seconds=120):
    deadline = time.monotonic() + seconds
    while (found := find()) != expected and time.monotonic() < deadline:
        time.sleep(0.3)
    check(what, found, expected)


class Server:
    def __init__(self, directory, *options, java=()):
        port, kafka_port, self.pg_port = free_ports(3)
        self.url = f"http://{HOST}:{port}"
        self.kafka = f"{HOST}:{kafka_port}"
        self.log = Path(directory, "server.log")
        self.command = ["java", *java, "-jar", JAR, "serve", f"--port={port}", f"--kafka-port={kafka_port}"]
        self.command += [f"--pg-port={self.pg_port}", f"--data-dir={directory}", *options]
        self.process = None

    def start(self):
        self.log.parent.mkdir(exist_ok=True)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        while self.process.poll() is None:
            try:
                return self.call("/actuator/health/readiness")
            except (OSError, RuntimeError):
                time.sleep(0.3)
        raise SystemExit("the server did not start:\n" + self.log.read_text())

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        try:
            with urllib.request.urlopen(request, timeout=300) as response:
                return json.load(response, parse_float=Decimal)
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"HTTP {error.code}: {error.read().decode()}") from None

    def sql(self, text):
        """The rows of the last statement."""
        return self.call("/v1/sql", {"sql": text})["results"][-1]["rows"]

    def errors(self, view):
        return self.call(f"/v1/views/{view}/errors")

    def live_heap_mb(self):
        """What the heap holds after a full collection."""
        histogram = subprocess.run(["jcmd", str(self.process.pid), "GC.class_histogram"], capture_output=True, text=True, check=True)
        return int(histogram.stdout.split()[-1]) >> 20


@contextmanager
def server(directory, *options, java=()):
    running = Server(directory, *options, java=java)
    try:
        running.start()
        yield running
    except BaseException:
        print("The end of the server's log:", running.log.read_text()[-3000:], sep="\n", flush=True)
        raise
    finally:
        running.process.kill()
        running.process.wait()


def create_topics(kafka, partitions, *names):
    admin = AdminClient({"bootstrap.servers": kafka, "log_level": 2})
    for created in admin.create_topics([NewTopic(name, partitions) for name in names]).values():
        created.result()


def await_sinks(riffle, view, *sinks):
    riffle.sql(f"SELECT count(*) FROM {view}")
    epoch = riffle.call(f"/v1/views/{view}")["epoch"]
    eventually(f"the sinks of {view} catch up", lambda: all(riffle.call(f"/v1/sinks/{s}").get("epoch", 0) >= epoch for s in sinks), True)


def consume(riffle, topic, read_key, read_value):
    """All committed messages of a topic, as deserializers read them."""
    settings = {"bootstrap.servers": riffle.kafka, "group.id": str(uuid.uuid4()), "auto.offset.reset": "earliest"}
    consumer = Consumer({**settings, "enable.partition.eof": True})
    consumer.subscribe([topic])
    unfinished = set(consumer.list_topics(topic).topics[topic].partitions)
    messages = []
    deadline = time.monotonic() + 60
    while unfinished and time.monotonic() < deadline:
        if (message := consumer.poll(1)) is None:
            continue
        if message.error():
            unfinished.discard(message.partition())
        else:
            key = read_key(message.key(), SerializationContext(topic, MessageField.KEY))
            messages.append((key, read_value(message.value(), SerializationContext(topic, MessageField.VALUE))))
    consumer.close()
    return messages
