"""PostgreSQL feeds a join with a top-k through Debezium's engine, which is killed between rounds of random changes.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/debezium.py [--rounds N] [--seed N]

After each round the views must equal PostgreSQL's answers, from Connect's JSON with and without schemas and from Avro.
The connector's formats are its defaults. It needs PostgreSQL's server, psycopg2 and confluent-kafka.
"""

import argparse
import glob
import json
import os
import random
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import psycopg2
from confluent_kafka import Consumer, TopicPartition

from harness import HOST, ROOT, check, create_topics, eventually, free_ports, server

RELAY = Path(__file__).resolve().parent / "relay"
TABLES = {
    "customers": "id int PRIMARY KEY, name text NOT NULL, region text, notes text, profile jsonb, tags text[], photo bytea",
    "orders": """id bigint PRIMARY KEY, customer_id int, amount numeric(12,2), rate numeric, weight double precision, paid boolean,
        placed timestamp, packed timestamp(3), shipped timestamptz, due date, slot time, token uuid""",
}
# Only JSON without schemas needs options.
OPTIONS = {
    "customers": "",
    "orders": ", decimal_encoding = 'base64', timestamp_unit = 'microseconds, packed milliseconds'",
}
VIEWS = {
    "top": """SELECT * FROM (
        SELECT c.region, c.name, md5(c.notes) AS notes, o.id, o.amount, o.placed,
            row_number() OVER (PARTITION BY c.region ORDER BY o.amount DESC, o.id) AS place
        FROM {orders} o JOIN {customers} c ON c.id = o.customer_id) ranked WHERE place <= 5""",
    "all_customers": "SELECT id, name, md5(notes) AS notes, md5(profile::text) AS profile, md5(tags::text) AS tags, md5(photo::text) AS photo FROM {customers}",
    "all_orders": "SELECT * FROM {orders}",
}
FORMATS = ["json", "bare", "avro"]


@contextmanager
def postgres(directory):
    programs = Path(sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1])
    (port,) = free_ports(1)
    directory.mkdir()
    user = []
    if os.geteuid() == 0:
        directory.parent.chmod(0o755)
        shutil.chown(directory, "postgres")
        user = ["runuser", "-u", "postgres", "--"]

    def run(program, *arguments):
        subprocess.run([*user, programs / program, "-D", directory / "data", *arguments], check=True, stdout=subprocess.DEVNULL, cwd=directory)

    run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C", "--no-sync")
    settings = f"-p {port} -c listen_addresses={HOST} -k {directory} -c wal_level=logical -c fsync=off -c timezone=UTC"
    run("pg_ctl", "-l", directory / "log", "-w", "-o", settings, "start")
    try:
        connection = psycopg2.connect(host=HOST, port=port, user="postgres")
        connection.autocommit = True
        yield port, connection.cursor()
    finally:
        run("pg_ctl", "-m", "immediate", "-w", "stop")


class Connector:
    def __init__(self, directory, port, riffle):
        self.offsets = directory / "offsets"
        subprocess.run([ROOT / "mvnw", "-B", "-q", "compile", "dependency:build-classpath", "-Dmdep.outputFile=target/classpath"], cwd=RELAY, check=True)
        settings = {
            "name": "shop",
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "topic.prefix": "shop",
            "offset.storage.file.filename": self.offsets,
            # PostgreSQL keeps the changes, so that the connector can be set back.
            "lsn.flush.mode": "manual",
            **{"database.hostname": HOST, "database.port": port, "database.user": "postgres", "database.password": "", "database.dbname": "postgres"},
        }
        (directory / "connector.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        classpath = f"{RELAY / 'target/classes'}:{(RELAY / 'target/classpath').read_text()}"
        self.command = ["java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", classpath, "io.riffle.bench.relay.Relay"]
        self.command += [directory / "connector.properties", riffle.kafka, riffle.url + "/registry"]
        self.process = subprocess.Popen(self.command)

    def restart(self, offsets):
        """As after a crash before any later offsets were stored."""
        self.kill()
        self.offsets.write_bytes(offsets)
        self.process = subprocess.Popen(self.command)

    def kill(self):
        self.process.kill()
        self.process.wait()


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

    def change(self, count):
        run = self.database.execute
        changes = [self.add_customer] * 2 + [self.add_order] * 5 + [
            lambda: run(f"UPDATE customers SET region = %s WHERE {self.any_row('customers')}", [self.dice.choice("NESW")]),
            lambda: run(f"UPDATE customers SET notes = %s WHERE {self.any_row('customers')}", [self.text()]),
            lambda: run(f"DELETE FROM customers WHERE {self.any_row('customers')}"),
            lambda: run("UPDATE orders SET amount = amount / 2 + %s WHERE customer_id = %s", [self.amount(), self.dice.randrange(60)]),
            lambda: run(f"UPDATE orders SET id = %s WHERE {self.any_row('orders')}", [self.new_id()]),
            lambda: run("DELETE FROM orders WHERE id = (SELECT id FROM orders ORDER BY amount DESC, id LIMIT 1)"),
        ]  # fmt: skip
        for _ in range(count):
            self.dice.choice(changes)()


def differences(riffle, database, view, form):
    """The view's first errors, how many of its rows are repeats, those that only it has, and those that it lacks."""
    database.execute(f"SELECT to_json(q)::text FROM ({VIEWS[view].format(orders='orders', customers='customers')}) q")
    expected = {repr(list(json.loads(row, parse_float=Decimal).values())) for (row,) in database}
    found = [repr(row) for row in riffle.sql(f"SELECT * FROM {form}_{view}")]
    repeats = len(found) - len(set(found))
    return riffle.errors(f"{form}_{view}")["errors"][:3], repeats, sorted(set(found) - expected), sorted(expected - set(found))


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
            options = {"json": "", "bare": OPTIONS[table], "avro": ", format = 'avro'"}[form]
            listed = "" if form == "avro" else f"({columns})"
            riffle.sql(f"CREATE TABLE {form}_{table} {listed} WITH (topic = '{form}.shop.public.{table}', envelope = 'debezium'{options})")
        for view, query in VIEWS.items():
            riffle.sql(f"CREATE MATERIALIZED VIEW {form}_{view} AS " + query.format(orders=f"{form}_orders", customers=f"{form}_customers"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, postgres(Path(name, "postgres")) as (port, database), server(Path(name, "riffle")) as riffle:
        for table, columns in TABLES.items():
            database.execute(f"CREATE TABLE {table} ({columns})")
            create_topics(riffle.kafka, 3, *(f"{form}.shop.public.{table}" for form in FORMATS))
        shop = Shop(database, random.Random(arguments.seed))
        shop.change(200)
        connector = Connector(Path(name), port, riffle)
        try:
            eventually("Debezium registers its schemas", lambda: len(riffle.call("/registry/subjects")), 2 * len(TABLES))
            define(riffle)
            for number in range(arguments.rounds + 1):
                if number > 0:
                    offsets, written = connector.offsets.read_bytes(), len(events(riffle, "orders"))
                    shop.change(300)
                    eventually("the connector is under way", lambda: len(events(riffle, "orders")) > written + 100, True)
                    connector.restart(offsets)
                    shop.change(300)
                for form in FORMATS:
                    for view in VIEWS:
                        eventually(f"round {number}: {form}_{view} equals PostgreSQL", lambda: differences(riffle, database, view, form), ([], 0, [], []))
        finally:
            connector.kill()
        seen = events(riffle, "customers") + events(riffle, "orders")
        changes = [(event["source"]["lsn"], event["op"]) for event in seen if event["op"] != "r"]
        tally = {op: sum(event["op"] == op for event in seen) for op in "rcud"}
        tally["repeated"] = len(changes) - len(set(changes))
        tally["with unavailable values"] = sum("__debezium_unavailable_value" in json.dumps(event["after"]) for event in seen)
        check(f"the run had events of every sort: {tally}", min(tally.values()) >= 20, True)


if __name__ == "__main__":
    main()
