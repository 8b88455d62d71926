"""How fast the real jar reads the same rows as JSON, Avro, Protobuf, CSV and Debezium's events.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/speed.py [--messages N] [--rounds N]

A view aggregates all six columns of a topic that is full already. The rates are per second of the server's processor time, its
broker included, in the best round. It needs confluent-kafka, fastavro, and Linux.
"""

import argparse
import io
import json
import os
import random
import struct
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import fastavro
from confluent_kafka import Producer

from harness import check, create_topics, server

KEYS = 50_000
COLUMNS = "customer int, item text, price float8, paid boolean, placed timestamptz"
QUERY = """SELECT paid, count(*), sum(id) AS ids, sum(customer) AS customers, sum(length(item)) AS letters, sum(price) AS total,
    count(*) FILTER (WHERE placed > '2024-03-05') AS late FROM t GROUP BY paid"""
TYPES = ["long", "int", "string", "double", "boolean", {"type": "long", "logicalType": "timestamp-micros"}]
PROTO = """syntax = "proto3"; import "google/protobuf/timestamp.proto";
    message Order { int64 id = 1; int32 customer = 2; string item = 3; double price = 4; bool paid = 5; google.protobuf.Timestamp placed = 6; }"""


def rows():
    dice = random.Random(1)
    for number in range(KEYS):
        placed = datetime(2024, 2, 29, tzinfo=timezone.utc) + timedelta(milliseconds=dice.randrange(10**9))
        item = f"item-{dice.randrange(10**6)}"
        yield dict(id=number, customer=dice.randrange(10**5), item=item, price=dice.randrange(10**5) / 4, paid=dice.random() < 0.5, placed=placed)


def compact(value):
    return json.dumps(value, separators=(",", ":"), default=lambda at: at.isoformat().replace("+00:00", "Z")).encode()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def protobuf(row):
    placed = b"\x08" + varint(int(row["placed"].timestamp())) + b"\x10" + varint(row["placed"].microsecond * 1000)
    scalars = b"\x08" + varint(row["id"]) + b"\x10" + varint(row["customer"]) + b"\x1a" + varint(len(row["item"])) + row["item"].encode()
    return scalars + b"\x21" + struct.pack("<d", row["price"]) + b"\x28" + varint(row["paid"]) + b"\x32" + varint(len(placed)) + placed


def event(row):
    """An update as Debezium writes it for PostgreSQL, with no schema."""
    times = dict(ts_ms=1709208000000 + row["id"], ts_us=1709208000000000 + row["id"], ts_ns=1709208000000000000 + row["id"])
    source = dict(version="3.7.1.Final", connector="postgresql", name="shop", snapshot="false", db="postgres", **times)
    source |= dict(sequence=f'["{row["id"]}","{row["id"]}"]', schema="public", table="orders", txId=row["id"], lsn=24_000_000 + row["id"], xmin=None)
    return compact(dict(before=None, after=row, source=source, transaction=None, op="u", **times))


def encoders(riffle):
    def framing(subject, kind, text):
        return b"\0" + riffle.call(f"/registry/subjects/{subject}-value/versions", {"schemaType": kind, "schema": text})["id"].to_bytes(4, "big")

    schema = {"type": "record", "name": "Order", "fields": [{"name": name, "type": kind} for name, kind in zip(next(rows()), TYPES)]}
    parsed, of_avro, of_protobuf = fastavro.parse_schema(schema), framing("avro", "AVRO", json.dumps(schema)), framing("protobuf", "PROTOBUF", PROTO)

    def avro(row):
        fastavro.schemaless_writer(out := io.BytesIO(), parsed, row)
        return of_avro + out.getvalue()

    return {
        "json": compact,
        "avro": avro,
        "protobuf": lambda row: of_protobuf + b"\0" + protobuf(row),
        "csv": lambda row: compact(list(row.values()))[1:-1].replace(b'"', b""),
        "debezium": event,
    }


def fill(riffle, topic, encode, passes):
    """Returns the mean size of a message."""
    create_topics(riffle.kafka, 2, topic)
    producer = Producer({"bootstrap.servers": riffle.kafka, "compression.type": "lz4", "linger.ms": 50, "log_level": 2})
    messages = [(compact({"id": row["id"]}) if topic == "debezium" else None, encode(row), row["id"] % 2) for row in rows()]
    for _ in range(passes):
        for key, value, partition in messages:
            producer.produce(topic, value, key, partition)
        producer.flush()
    return sum(len(key or b"") + len(value) for key, value, _ in messages) / KEYS


def processor_seconds(riffle):
    fields = Path(f"/proc/{riffle.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(riffle, topic):
    """The view's rows, and the seconds of the processor and of the clock."""
    definition = f"(id bigint PRIMARY KEY, {COLUMNS}) WITH (envelope" if topic == "debezium" else f"(id bigint, {COLUMNS}) WITH (format"
    began = processor_seconds(riffle), time.monotonic()
    riffle.sql(f"CREATE TABLE t {definition} = '{topic}', topic = '{topic}'); CREATE MATERIALIZED VIEW v AS {QUERY}")
    answer = riffle.sql("SELECT * FROM v ORDER BY paid")
    took = processor_seconds(riffle) - began[0], time.monotonic() - began[1]
    riffle.sql("DROP TABLE t CASCADE")
    return answer, took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=4_000_000)
    parser.add_argument("--rounds", type=int, default=4)
    arguments = parser.parse_args()
    passes = arguments.messages // KEYS
    with tempfile.TemporaryDirectory() as directory, server(directory) as riffle:
        sizes = {topic: fill(riffle, topic, encode, passes) for topic, encode in encoders(riffle).items()}
        answers, best = {}, {}
        for _ in range(arguments.rounds):
            for topic in sizes:
                answers[topic], took = measure(riffle, topic)
                best[topic] = min(best.get(topic, took), took)
    print("format     bytes/message  messages/s  MB/s  clock seconds")
    rates = {topic: passes * KEYS / processor for topic, (processor, _) in best.items()}
    for topic, size in sizes.items():
        print(f"{topic:10} {size:13.0f} {rates[topic]:11,.0f} {rates[topic] * size / 1e6:5.0f} {best[topic][1]:14.1f}")
    answers["debezium"] = [[paid, *(passes * value for value in sums)] for paid, *sums in answers["debezium"]]
    check("all formats give one answer", [topic for topic, answer in answers.items() if answer != answers["json"]], [])
    check("Avro and Protobuf are at least as fast as JSON", min(rates["avro"], rates["protobuf"]) >= rates["json"], True)
    check("change events have at least half of JSON's rate in bytes", 2 * rates["debezium"] * sizes["debezium"] >= rates["json"] * sizes["json"], True)


if __name__ == "__main__":
    main()
