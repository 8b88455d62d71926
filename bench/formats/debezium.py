"""PostgreSQL feeds a join with a top-k through Debezium's engine, which is killed between rounds of random changes.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/debezium.py [--rounds N] [--seed N] [--only rows|transactions]

After each round the views must equal PostgreSQL's answers, from Connect's JSON with and without schemas, from Avro, and
from flattened events. The connector's formats are its defaults. Then transfers.py checks that transactions show whole.
It needs PostgreSQL's server, psycopg2, confluent-kafka, pyiceberg and pyarrow.
"""

import argparse
import io
import json
import random
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition

import transfers
from database import Connector, postgres
from harness import check, create_topics, eventually, server

# For each type that PostgreSQL can store out of line, a value that is large enough for that.
MANY = "(SELECT {} FROM generate_series(1, 600) n)"
LARGE = {
    "text": MANY.format("string_agg(md5(random()::text), '')"),
    "varchar": MANY.format("string_agg(md5(random()::text), '')"),
    "bytea": MANY.format("decode(string_agg(md5(random()::text), ''), 'hex')"),
    "jsonb": MANY.format("jsonb_agg(random())"),
    "numeric": MANY.format("string_agg((1e8 + random() * 8e8)::int::text, '')::numeric"),
    **{
        f"{element}[]": MANY.format(f"array_agg(({value})::{element})")
        for element, value in {
            "text": "random()",
            "integer": "random() * 1e9",
            "bigint": "random() * 1e18",
            "real": "random()",
            "float8": "random()",
            "numeric": "random()",
            "uuid": "gen_random_uuid()",
            "jsonb": "to_jsonb(random())",
            "date": "current_date - (random() * 9e3)::int",
            "time": "now() - random() * interval '1 day'",
            "timestamp": "now() - random() * interval '9 days'",
            "timestamptz": "now() - random() * interval '9 days'",
        }.items()
    },
    "smallint[]": MANY.replace("600", "3000").format("array_agg((random() * 3e4)::smallint)"),
    "boolean[]": MANY.replace("600", "3000").format("array_agg(random() < 0.5)"),
}
LARGE_COLUMNS = {"a_" + kind.replace("[]", "_array"): kind for kind in LARGE}
# Debezium has no placeholder for these. It writes null for one that did not change, unless the table has REPLICA IDENTITY FULL.
NULLED = ["numeric", "real[]", "float8[]", "numeric[]", "time[]", "timestamp[]", "timestamptz[]", "smallint[]", "boolean[]"]
BLOBS = ["blobs", "whole_blobs"]
TABLES = {
    "customers": "id int PRIMARY KEY, name text NOT NULL, region text, notes text, profile jsonb, tags text[], photo bytea",
    "orders": """id bigint PRIMARY KEY, customer_id int, amount numeric(12,2), rate numeric, weight double precision, paid boolean,
        placed timestamp, packed timestamp(3), shipped timestamptz, due date, slot time, token uuid""",
    "baskets": "id int PRIMARY KEY, item text",
    "visits": "page text, score int",
    **dict.fromkeys(BLOBS, "id int PRIMARY KEY, touched int, " + ", ".join(f"{name} {kind}" for name, kind in LARGE_COLUMNS.items())),
}
# Flattening drops truncates, and what an update was before.
NOT_FLAT = ["baskets", "visits"]
# Only JSON without schemas needs options.
OPTIONS = {
    **dict.fromkeys(BLOBS, ", timestamp_unit = 'microseconds, a_date_array days'"),
    "orders": ", decimal_encoding = 'base64', timestamp_unit = 'microseconds, packed milliseconds'",
}
VIEWS = {
    "top": """SELECT * FROM (
        SELECT c.region, c.name, md5(c.notes) AS notes, o.id, o.amount, o.placed,
            row_number() OVER (PARTITION BY c.region ORDER BY o.amount DESC, o.id) AS place
        FROM {orders} o JOIN {customers} c ON c.id = o.customer_id) ranked WHERE place <= 5""",
    "all_customers": "SELECT id, name, md5(notes) AS notes, md5(profile::text) AS profile, md5(tags::text) AS tags, md5(photo::text) AS photo FROM {customers}",
    "all_orders": "SELECT * FROM {orders}",
    "all_baskets": "SELECT * FROM {baskets}",
    "all_visits": "SELECT * FROM {visits}",
    "all_blobs": "SELECT id, touched, " + ", ".join(f"md5({name}::text) AS {name}" for name, kind in LARGE_COLUMNS.items() if kind not in NULLED) + " FROM {blobs}",
    "all_whole_blobs": "SELECT id, touched, " + ", ".join(f"md5({name}::text) AS {name}" for name in LARGE_COLUMNS) + " FROM {whole_blobs}",
}
FORMATS = ["json", "bare", "avro", "flat"]


class Shop:
    """Random changes. Large values are stored out of line, so an update that leaves them alone does not carry them."""

    def __init__(self, database, dice):
        self.database, self.dice, self.last_id = database, dice, 0

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def maybe(self, value):
        return None if self.dice.random() < 0.1 else value

    def text(self):
        return self.dice.randbytes(self.dice.choice([4, 6000])).hex()

    def amount(self):
        return Decimal(self.dice.choice([1999, -150, self.dice.randrange(-(10**5), 10**9)])) / 100

    def moment(self):
        dice = self.dice
        usual = f"{dice.randrange(1950, 2050)}-02-28 {dice.randrange(24)}:59:59.{dice.randrange(10**6):06}"
        return self.maybe(dice.choice([usual] * 8 + ["infinity", "-infinity"]))

    def any_row(self, table):
        return f"id = (SELECT id FROM {table} ORDER BY md5(id || '{self.dice.random()}') LIMIT 1)"

    def add_customer(self):
        values = [self.dice.randrange(60), f"Zoë {self.new_id()}", self.maybe(self.dice.choice("NESW")), self.maybe(self.text())]
        values += [self.maybe(json.dumps({"about": self.text()})), self.maybe([self.text(), "a b"]), self.maybe(self.text().encode())]
        self.database.execute("INSERT INTO customers VALUES %s ON CONFLICT DO NOTHING", [tuple(values)])

    def add_order(self):
        dice = self.dice
        values = [self.new_id(), dice.randrange(60), self.amount(), self.maybe(self.amount() / 1000), self.maybe(dice.uniform(-9, 9))]
        values += [self.maybe(dice.random() < 0.5), self.moment(), self.moment(), self.moment(), self.moment()]
        values += [self.maybe(f"{dice.randrange(24)}:30:00.000042"), self.maybe(dice.randbytes(16).hex())]
        self.database.execute("INSERT INTO orders VALUES %s", [tuple(values)])

    def add_blob(self):
        for table in BLOBS:
            self.database.execute(f"INSERT INTO {table} VALUES ({self.new_id()}, 0, {', '.join(LARGE.values())})")

    def add_visits(self):
        """The rows of one COPY share a place in the log, and some are equal."""
        rows = [f"{self.dice.choice('abc')},{self.dice.choice(['', 1, 2])}\n" for _ in range(self.dice.randrange(1, 6))]
        self.database.copy_expert("COPY visits FROM STDIN (FORMAT csv)", io.StringIO("".join(rows)))

    def change(self, count):
        run = self.database.execute
        any_visit = "ctid = (SELECT ctid FROM visits ORDER BY random() LIMIT 1)"
        self.add_blob()
        changes = [self.add_customer] * 2 + [self.add_order] * 5 + [
            lambda: run(f"UPDATE customers SET region = %s WHERE {self.any_row('customers')}", [self.dice.choice("NESW")]),
            lambda: run(f"UPDATE customers SET notes = %s WHERE {self.any_row('customers')}", [self.text()]),
            lambda: run(f"DELETE FROM customers WHERE {self.any_row('customers')}"),
            lambda: run("UPDATE orders SET amount = amount / 2 + %s WHERE customer_id = %s", [self.amount(), self.dice.randrange(60)]),
            lambda: run(f"UPDATE orders SET id = %s WHERE {self.any_row('orders')}", [self.new_id()]),
            lambda: run("DELETE FROM orders WHERE id = (SELECT id FROM orders ORDER BY amount DESC, id LIMIT 1)"),
            lambda: run("INSERT INTO baskets VALUES (%s, %s) ON CONFLICT (id) DO UPDATE SET item = 'more'", [self.dice.randrange(30), "nut"]),
            self.add_visits,
            lambda: run(f"UPDATE visits SET score = %s WHERE {any_visit}", [self.maybe(self.dice.randrange(3))]),
            lambda: run(f"DELETE FROM visits WHERE {any_visit}"),
        ]  # fmt: skip
        truncate_at = self.dice.randrange(count // 2)
        for number in range(count):
            self.dice.choice(changes)()
            if number == truncate_at:
                run(f"TRUNCATE {self.dice.choice(NOT_FLAT)}")
                for table in BLOBS:
                    run(f"UPDATE {table} SET touched = touched + 1")


def views(form):
    return [view for view in VIEWS if form != "flat" or view.removeprefix("all_") not in NOT_FLAT]


def differences(riffle, database, view, form):
    """The view's first errors, the copies of rows that only it has, and those that it lacks."""
    database.execute(f"SELECT to_json(q)::text FROM ({VIEWS[view].format_map({table: table for table in TABLES})}) q")
    expected = Counter(repr(list(json.loads(row, parse_float=Decimal).values())) for (row,) in database)
    found = Counter(repr(row) for row in riffle.sql(f"SELECT * FROM {form}_{view}"))
    return riffle.errors(f"{form}_{view}")["errors"][:3], dict(found - expected), dict(expected - found)


def events(riffle, table):
    consumer = Consumer({"bootstrap.servers": riffle.kafka, "group.id": "check"})
    partitions = [TopicPartition(f"bare.shop.public.{table}", number, 0) for number in range(3)]
    count = sum(consumer.get_watermark_offsets(partition)[1] for partition in partitions)
    consumer.assign(partitions)
    values = [message.value() for message in consumer.consume(count, 30)] if count else []
    consumer.close()
    return [json.loads(value) for value in values if value]


def define(riffle):
    for form in FORMATS:
        for table, columns in TABLES.items():
            options = {"bare": OPTIONS.get(table, ""), "avro": ", format = 'avro'"}.get(form, "")
            listed = "" if form == "avro" else f"({columns})"
            envelope = "upsert" if form == "flat" else "debezium"
            if form != "flat" or table not in NOT_FLAT:
                riffle.sql(f"CREATE TABLE {form}_{table} {listed} WITH (topic = '{form}.shop.public.{table}', envelope = '{envelope}'{options})")
        for view in views(form):
            riffle.sql(f"CREATE MATERIALIZED VIEW {form}_{view} AS " + VIEWS[view].format_map({table: f"{form}_{table}" for table in TABLES}))


def compare_rows(arguments):
    with tempfile.TemporaryDirectory() as name, postgres(Path(name, "postgres")) as (port, database), server(Path(name, "riffle")) as riffle:
        for table, columns in TABLES.items():
            database.execute(f"CREATE TABLE {table} ({columns})")
            create_topics(riffle.kafka, 3, *(f"{form}.shop.public.{table}" for form in FORMATS))
        database.execute("ALTER TABLE visits REPLICA IDENTITY FULL; ALTER TABLE whole_blobs REPLICA IDENTITY FULL")
        for table in BLOBS:
            database.execute(f"ALTER TABLE {table} " + ", ".join(f"ALTER {column} SET STORAGE EXTERNAL" for column in LARGE_COLUMNS))
        shop = Shop(database, random.Random(arguments.seed))
        shop.change(200)
        connector = Connector(Path(name), port, riffle, "shop", {"skipped.operations": "none"})
        try:
            eventually("Debezium registers its schemas", lambda: len(riffle.call("/registry/subjects")), 2 * len(TABLES) - 1)
            define(riffle)
            for number in range(arguments.rounds + 1):
                if number > 0:
                    offsets, written = connector.offsets.read_bytes(), len(events(riffle, "orders"))
                    shop.change(300)
                    eventually("the connector is under way", lambda: len(events(riffle, "orders")) > written + 100, True)
                    connector.restart(offsets)
                    shop.change(300)
                for form in FORMATS:
                    for view in views(form):
                        eventually(f"round {number}: {form}_{view} equals PostgreSQL", lambda: differences(riffle, database, view, form), ([], {}, {}))
        finally:
            connector.kill()
        seen = events(riffle, "customers") + events(riffle, "orders")
        changes = [(event["source"]["lsn"], event["op"]) for event in seen if event["op"] != "r"]
        tally = {op: sum(event["op"] == op for event in seen) for op in "rcud"}
        tally["repeated"] = len(changes) - len(set(changes))
        tally["with unavailable values"] = sum("__debezium_unavailable_value" in json.dumps(event["after"]) for event in seen)
        check(f"the run had events of every sort: {tally}", min(tally.values()) >= 20, True)
        for table in NOT_FLAT:
            check(f"{table} was truncated", any(event["op"] == "t" for event in events(riffle, table)), True)
        copied = Counter((event["source"]["lsn"], str(event["after"])) for event in events(riffle, "visits") if event["op"] == "c")
        check("equal visits shared a place in the log, and were repeated too", max(copied.values()) >= 4, True)
        blobs = events(riffle, "blobs")
        created = {event["after"]["id"]: event["after"] for event in blobs if event["op"] in "cr"}
        update = next(event["after"] for event in blobs if event["op"] == "u")
        check("an update left out every large value", [name for name in LARGE_COLUMNS if update[name] == created[update["id"]][name]], [])
        check("and Debezium wrote null for those with no placeholder", [kind for name, kind in LARGE_COLUMNS.items() if update[name] is None], NULLED)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["rows", "transactions"])
    arguments = parser.parse_args()
    if arguments.only != "transactions":
        compare_rows(arguments)
    if arguments.only != "rows":
        transfers.run(arguments.rounds, arguments.seed)


if __name__ == "__main__":
    main()
