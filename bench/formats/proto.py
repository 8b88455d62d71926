"""Confluent's Python serializers write Protobuf that Riffle reads, and read what its sinks write.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/proto.py

It needs protoc, and confluent-kafka with its Protobuf extra.
"""

import importlib
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError, header_schema_id_serializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.type import date_pb2

from harness import await_sinks, check, consume, create_topics, server

MONEY = 'syntax = "proto3"; package pay; message Money { sint64 cents = 1; string unit = 2; }'
SHOP = """
    syntax = "proto3";
    package %s;
    import "google/protobuf/timestamp.proto";
    import "pay/money.proto";
    message Key { int32 id = 1; }
    message Shop {
      map<string, string> unused = 1;
      message Order {
        enum State { NEW = 0; PAID = 1; }
        int32 id = 1;
        google.protobuf.Timestamp placed = 2;
        pay.Money total = 3;
        map<string, int32> stock = 4;
        oneof to { string mail = 5; uint64 account = 6; }
        State state = 7;
        repeated string tags = 8;
        %s
      }
    }"""


def generate(directory, name, text):
    """Compiles a schema, also to a descriptor file, and returns its module."""
    source = directory / f"{name}.proto"
    source.parent.mkdir(exist_ok=True)
    source.write_text(text)
    outputs = [f"--python_out={directory}", "--include_imports", f"--descriptor_set_out={source.with_suffix('.desc')}"]
    subprocess.run(["protoc", f"-I{directory}", *outputs, source], check=True)
    importlib.invalidate_caches()
    return importlib.import_module(name.replace("/", ".") + "_pb2")


def reads(riffle, registry, directory):
    generate(directory, "pay/money", MONEY)
    first = generate(directory, "first", SHOP % ("first", ""))
    second = generate(directory, "second", SHOP % ("second", "optional double weight = 9;"))
    producer = Producer({"bootstrap.servers": riffle.kafka, "log_level": 2})
    create_topics(riffle.kafka, 3, "orders", "unframed")

    def send(module, order, **conf):
        headers = []
        context = SerializationContext("orders", MessageField.VALUE, headers)
        key = ProtobufSerializer(first.Key, registry)(first.Key(id=order["id"]), SerializationContext("orders", MessageField.KEY))
        value = ProtobufSerializer(module.Shop.Order, registry, conf)(module.Shop.Order(**order), context)
        producer.produce("orders", value, key, headers=headers)
        producer.produce("unframed", module.Shop.Order(**order).SerializeToString())
        producer.flush()

    placed = {"seconds": 1709208000, "nanos": 42000}
    send(first, dict(id=1, placed=placed, total={"cents": -150}, stock={"nut": 3}, mail="zoë@example.com", state="PAID", tags=["a", "b"]))
    send(second, dict(id=2, account=2**64 - 1, weight=0.0))
    send(second, dict(id=3, weight=1.5), **{"schema.id.serializer": header_schema_id_serializer})
    rows = [
        [1, "2024-02-29T12:00:00.000042+00:00", {"unit": "", "cents": -150}, {"nut": 3}, "zoë@example.com", None, "PAID", ["a", "b"], None],
        [2, None, None, {}, None, 2**64 - 1, "NEW", [], 0],
        [3, None, None, {}, None, None, "NEW", [], Decimal("1.5")],
    ]
    riffle.sql("CREATE TABLE orders WITH (topic = 'orders', envelope = 'upsert')")
    check("two versions, with an import, nested types and an id in a header, give columns and rows", riffle.sql("SELECT * FROM orders ORDER BY id"), rows)
    check("the import has a subject with a slash", "pay/money.proto" in registry.get_subjects(), True)
    riffle.sql(f"CREATE TABLE unframed WITH (topic = 'unframed', descriptor_file = '{directory / 'second.desc'}', message = 'second.Shop.Order')")
    check("so does protoc's descriptor file, with no registry", riffle.sql("SELECT * FROM unframed ORDER BY id"), rows)
    try:
        send(generate(directory, "third", SHOP % ("third", "string weight = 9;")), dict(id=4))
        status = 200
    except SchemaRegistryError as error:
        status = error.http_status_code
    check("an incompatible schema is refused", status, 409)


def writes(riffle, registry, directory):
    riffle.sql("""
        CREATE MATERIALIZED VIEW out AS
          SELECT id, placed, placed::date AS day, ((total ->> 'cents')::numeric / 100)::numeric(12,2) AS total, mail, tags, weight FROM orders;
        CREATE SINK upserts FROM out WITH (topic = 'upserts', format = 'protobuf', key = 'id');
        CREATE SINK diffs FROM out WITH (topic = 'diffs', format = 'protobuf', envelope = 'diff', key = 'id');
        CREATE SINK events FROM out WITH (topic = 'events', format = 'protobuf', envelope = 'debezium', key = 'id')""")
    await_sinks(riffle, "out", "upserts", "diffs", "events")

    def reader(subject, message):
        """As a consumer would: it compiles the registered text, and the deserializer fetches the writer's schema."""
        name = subject.replace("-", "_")
        text = registry.get_latest_version(subject).schema.schema_str.replace("package io.riffle;", f"package {name};")
        return ProtobufDeserializer(getattr(compile_with_known_types(directory, name, text), message), None, registry)

    def read(topic, message):
        return consume(riffle, topic, reader(f"{topic}-key", "Key"), reader(f"{topic}-value", message))

    def plain(row):
        present = {field.name: value for field, value in row.ListFields()}
        shown = {"placed": lambda at: at.ToJsonString(), "day": lambda day: (day.year, day.month, day.day), "total": Decimal, "tags": tuple}
        return tuple((name, shown.get(name, lambda value: value)(value)) for name, value in present.items())

    one = dict(id=1, placed="2024-02-29T12:00:00.000042Z", day=(2024, 2, 29), total=Decimal("-1.50"), mail="zoë@example.com", tags=("a", "b"))
    rows = {row["id"]: tuple(row.items()) for row in [one, dict(id=2, weight=0.0), dict(id=3, weight=1.5)]}
    check("an upsert sink is read", {key.id: plain(row) for key, row in read("upserts", "Row")}, rows)
    check("a Debezium sink is read", {key.id: plain(event.after) for key, event in read("events", "Envelope") if event.op == "c"}, rows)
    sums = Counter()
    for _, diff in read("diffs", "Diff"):
        sums[plain(diff.row)] += diff.diff
    check("a diff sink is read", +sums, Counter(rows.values()))


def compile_with_known_types(directory, name, text):
    """Gives protoc the imports as the installed packages have them."""
    known = FileDescriptorSet()
    for module in [timestamp_pb2, date_pb2]:
        module.DESCRIPTOR.CopyToProto(known.file.add())
    (directory / "known.desc").write_bytes(known.SerializeToString())
    (directory / f"{name}.proto").write_text(text)
    subprocess.run(["protoc", f"-I{directory}", f"--descriptor_set_in={directory / 'known.desc'}", f"--python_out={directory}", f"{name}.proto"], check=True)
    importlib.invalidate_caches()
    return importlib.import_module(f"{name}_pb2")


def main():
    with tempfile.TemporaryDirectory() as name, server(Path(name, "riffle")) as riffle:
        sys.path.append(name)
        registry = SchemaRegistryClient({"url": riffle.url + "/registry"})
        reads(riffle, registry, Path(name))
        writes(riffle, registry, Path(name))


if __name__ == "__main__":
    main()
