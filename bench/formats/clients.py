"""Confluent's Python serializers and kcat produce to Riffle and consume from it, through its own registry.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/clients.py

It needs kcat, and confluent-kafka with its Avro and JSON Schema extras.
"""

import json
import subprocess
import tempfile
import uuid
from collections import Counter
from datetime import date, datetime, timezone
from decimal import Decimal

from confluent_kafka import Producer
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, SchemaRegistryError, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness import await_sinks, check, consume, create_topics, server

ADDRESS = {"type": "record", "name": "Address", "fields": [{"name": "city", "type": "string"}]}
FIELDS = [
    {"name": "Id", "type": "int"},
    {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}},
    {"name": "placed", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "due", "type": [{"type": "int", "logicalType": "date"}, "null"]},
    {"name": "token", "type": {"type": "string", "logicalType": "uuid"}},
    {"name": "address", "type": "Address"},
]
REGION = {"name": "region", "type": {"type": "enum", "name": "Region", "symbols": ["north", "south"]}, "default": "north"}
PLACED = datetime(2024, 2, 29, 12, 0, 0, 42000, timezone.utc)
TOKEN = uuid.UUID(int=7)


def order_schema(fields):
    text = json.dumps({"type": "record", "name": "Order", "fields": fields})
    return Schema(text, "AVRO", [SchemaReference("Address", "address", 1)])


def order(number, amount, **more):
    address = {"city": "Köln"}
    return dict(Id=number, amount=Decimal(amount), placed=PLACED, due=date(2024, 3, 1), token=TOKEN, address=address, **more)


def avro(riffle, registry, producer):
    create_topics(riffle.kafka, 3, "orders")
    registry.register_schema("address", Schema(json.dumps(ADDRESS), "AVRO"))
    keys = AvroSerializer(registry, json.dumps({"type": "record", "name": "Key", "fields": FIELDS[:1]}))
    old, new = AvroSerializer(registry, order_schema(FIELDS)), AvroSerializer(registry, order_schema([REGION, *reversed(FIELDS)]))

    def send(serializer, number, value):
        key = keys({"Id": number}, SerializationContext("orders", MessageField.KEY))
        producer.produce("orders", serializer(value, SerializationContext("orders", MessageField.VALUE)), key)
        producer.flush()

    send(old, 1, order(1, "19.99"))
    send(new, 2, order(2, "-1.50", region="south"))
    riffle.sql("""
        CREATE TABLE orders WITH (topic = 'orders', format = 'avro', envelope = 'upsert');
        CREATE MATERIALIZED VIEW whole AS SELECT * FROM orders;
        CREATE MATERIALIZED VIEW revenue AS SELECT region, sum(amount) AS total, count(*) FROM orders GROUP BY region;
        CREATE SINK rows_out FROM whole WITH (topic = 'rows', format = 'avro', envelope = 'upsert', key = 'id');
        CREATE SINK diffs FROM revenue WITH (topic = 'diffs', format = 'avro', envelope = 'diff');
        CREATE SINK events FROM revenue WITH (topic = 'events', format = 'avro', envelope = 'debezium', key = 'region')""")
    rest = [{"city": "Köln"}, str(TOKEN), "2024-03-01", "2024-02-29T12:00:00.042+00:00"]
    check(
        "Avro of two versions, with a reference, gives the table its columns and rows",
        riffle.sql("SELECT * FROM whole ORDER BY id"),
        [["north", *rest, Decimal("19.99"), 1], ["south", *rest, Decimal("-1.50"), 2]],
    )
    await_sinks(riffle, "revenue", "diffs", "events")
    await_sinks(riffle, "whole", "rows_out")
    send(old, 3, order(3, "0.01"))
    send(new, 2, None)
    await_sinks(riffle, "revenue", "diffs", "events")
    await_sinks(riffle, "whole", "rows_out")

    def row(number, amount):
        fields = {name.lower(): value for name, value in order(number, amount, region="north").items()}
        return {**fields, "address": '{"city": "Köln"}'}

    read = AvroDeserializer(registry)
    latest = {key["id"]: value for key, value in consume(riffle, "rows", read, read)}
    check("an Avro upsert sink is read back", latest, {1: row(1, "19.99"), 2: None, 3: row(3, "0.01")})
    diffs = [value for _, value in consume(riffle, "diffs", read, read)]
    sums = Counter()
    for diff in filter(lambda each: each["row"], diffs):
        sums[tuple(diff["row"].values())] += diff["diff"]
    check("an Avro diff sink sums to the view", {row: n for row, n in sums.items() if n}, {("north", Decimal("20.00"), 2): 1})
    last = max(diff["epoch"] for diff in diffs)
    marks = [diff["partitions"] for diff in diffs if diff["epoch"] == last and not diff["row"]]
    check("its last epoch is marked complete in every partition", len(marks), marks[0])
    events = sorted((key["region"], value["op"] if value else "tombstone") for key, value in consume(riffle, "events", read, read))
    check("an Avro Debezium sink has each change", events, [("north", "c"), ("north", "u"), ("south", "c"), ("south", "d"), ("south", "tombstone")])

    try:
        registry.register_schema("orders-value", order_schema([*FIELDS, {"name": "needed", "type": "int"}]))
        status = 200
    except SchemaRegistryError as error:
        status = error.http_status_code
    check("an incompatible schema is refused", status, 409)
    registry.set_compatibility("orders-value", "NONE")
    registry.register_schema("orders-value", order_schema([*FIELDS, {"name": "needed", "type": "int"}]))
    check("a version can be deleted", (registry.delete_version("orders-value", 3), registry.get_versions("orders-value")), (3, [1, 2]))


def framed_json(riffle, registry, producer):
    create_topics(riffle.kafka, 1, "framed")
    schema = {"title": "Click", "type": "object", "properties": {"page": {"type": "string"}, "n": {"type": "integer"}}}
    value = JSONSerializer(json.dumps(schema), registry)({"page": "/ü"}, SerializationContext("framed", MessageField.VALUE))
    producer.produce("framed", value)
    producer.flush()
    check("JSON behind the registry's framing has the columns of its schema", riffle.sql("CREATE TABLE framed WITH (topic = 'framed'); SELECT * FROM framed"), [["/ü", None]])


def bytes_and_headers(riffle, registry, producer):
    create_topics(riffle.kafka, 1, "headed")
    keys = AvroSerializer(registry, '"bytes"')
    values = AvroSerializer(registry, json.dumps(ADDRESS), conf={"schema.id.serializer": header_schema_id_serializer})
    headers = []
    value = values({"city": "Köln"}, SerializationContext("headed", MessageField.VALUE, headers))
    producer.produce("headed", value, keys(b"ab", SerializationContext("headed", MessageField.KEY)), headers=headers)
    producer.flush()
    riffle.sql("CREATE TABLE headed (k bytea PRIMARY KEY, city text) WITH (topic = 'headed', format = 'avro')")
    check("an Avro key of bytes, and a schema's id in a header", riffle.sql("SELECT * FROM headed"), [["\\x6162", "Köln"]])


def kcat(riffle):
    def run(*arguments, lines=""):
        return subprocess.run(["kcat", "-b", riffle.kafka, "-K", "|", "-Z", *arguments], input=lines, capture_output=True, text=True, check=True).stdout

    create_topics(riffle.kafka, 3, "people")
    riffle.sql("""
        CREATE TABLE people (name text PRIMARY KEY, city text, seen timestamptz) WITH (topic = 'people');
        CREATE MATERIALIZED VIEW cities AS SELECT city, count(*), max(seen) FROM people GROUP BY city;
        CREATE SINK cities_out FROM cities WITH (topic = 'cities', envelope = 'upsert', key = 'city')""")
    run("-P", "-t", "people", lines='ann|{"City":"Oslo","seen":"2024-02-29 13:00:00+01"}\nbob|{"city":"Bern"}\ncy|{"city":"Oslo"}\n')
    await_sinks(riffle, "cities", "cities_out")
    run("-P", "-t", "people", lines="bob|\n")
    await_sinks(riffle, "cities", "cities_out")
    check(
        "kcat produces JSON, and consumes upserts and a tombstone",
        dict(line.split("|") for line in run("-C", "-t", "cities", "-e", "-q").splitlines()),
        {'{"city":"Oslo"}': '{"city":"Oslo","count":2,"max":"2024-02-29T12:00:00+00:00"}', '{"city":"Bern"}': "NULL"},
    )


def main():
    with tempfile.TemporaryDirectory() as directory, server(directory) as riffle:
        registry = SchemaRegistryClient({"url": riffle.url + "/registry"})
        producer = Producer({"bootstrap.servers": riffle.kafka, "log_level": 2})
        avro(riffle, registry, producer)
        framed_json(riffle, registry, producer)
        bytes_and_headers(riffle, registry, producer)
        kcat(riffle)
        subjects = registry.get_subjects()
        riffle.stop()
        riffle.start()
        check("the registry is the same after a restart", riffle.call("/registry/subjects"), subjects)
        check("and old messages are read", riffle.sql("SELECT sum(amount) FROM orders"), [[Decimal("20.00")]])


if __name__ == "__main__":
    main()
