"""Bank transfers, and orders with their items, while the connector and Riffle are killed. debezium.py runs it.

Each format has a view of one row, which says whether the money is all there and every order equals its items. Reads,
subscriptions and Iceberg snapshots watch it. The tables of one format say transaction_topic = 'none', and must break it.
"""

import http.client
import json
import random
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from pathlib import Path

import psycopg2
from pyiceberg.table import StaticTable

from database import Connector, postgres
from harness import HOST, check, create_topics, eventually, server

ACCOUNTS = 50
MONEY = 1000 * ACCOUNTS
OBSERVATIONS = 100_000
STATES = 100
TABLES = {
    "accounts": ("id int PRIMARY KEY, balance int", 3),
    "transfers": ("id int PRIMARY KEY, payer int, payee int, amount int", 1),
    "orders": ("id int PRIMARY KEY, total int", 2),
    "items": ("id int PRIMARY KEY, order_id int, price int", 5),
}
# By the prefix of its tables, the form of their topics and their further options.
SOURCES = {"json": ("json", ""), "bare": ("bare", ""), "avro": ("avro", ", format = 'avro'"), "loose": ("bare", ", transaction_topic = 'none'")}
BOOKS = """SELECT
    (SELECT coalesce(sum(balance), {money}) FROM {p}_accounts) AS money,
    (SELECT count(*) FROM {p}_accounts a WHERE balance <> 1000
        + coalesce((SELECT sum(amount) FROM {p}_transfers WHERE payee = a.id), 0)
        - coalesce((SELECT sum(amount) FROM {p}_transfers WHERE payer = a.id), 0)) AS wrong_accounts,
    (SELECT count(*) FROM {p}_orders o FULL JOIN (SELECT order_id, sum(price) FROM {p}_items GROUP BY 1) i ON i.order_id = o.id
        WHERE o.total IS DISTINCT FROM i.sum) AS wrong_orders,
    (SELECT count(*) FROM {p}_transfers) AS transfers"""
OUTAGES = (OSError, http.client.HTTPException, psycopg2.OperationalError, psycopg2.InterfaceError)


class Bank:
    """Random transactions, each of which also writes a table that Riffle does not read."""

    def __init__(self, database, dice):
        self.database, self.dice, self.last_id, self.orders = database, dice, 0, []

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def transfer(self):
        (payer, payee), amount = self.dice.sample(range(ACCOUNTS), 2), self.dice.randrange(1, 100)
        yield f"UPDATE accounts SET balance = balance - {amount} WHERE id = {payer}"
        yield f"INSERT INTO transfers VALUES ({self.new_id()}, {payer}, {payee}, {amount})"
        yield f"UPDATE accounts SET balance = balance + {amount} WHERE id = {payee}"

    def order(self):
        self.orders.append(order := self.new_id())
        prices = [self.dice.randrange(1, 100) for _ in range(self.dice.choice([1, 2, 3, 5, 8, 40]))]
        yield f"INSERT INTO orders VALUES ({order}, {sum(prices)})"
        yield "INSERT INTO items VALUES " + ", ".join(f"({self.new_id()}, {order}, {price})" for price in prices)

    def cancel(self):
        order = self.orders.pop(self.dice.randrange(len(self.orders)))
        yield f"DELETE FROM items WHERE order_id = {order}; DELETE FROM orders WHERE id = {order}"

    def renumber(self):
        old = self.orders.pop(self.dice.randrange(len(self.orders)))
        self.orders.append(new := self.new_id())
        yield f"UPDATE orders SET id = {new} WHERE id = {old}; UPDATE items SET order_id = {new} WHERE order_id = {old}"

    def work(self, count, pause=0.01):
        for _ in range(count):
            kinds = [self.transfer] * 5 + [self.order] * 2 + ([self.cancel, self.renumber] if self.orders else [])
            self.database.execute("; ".join([*self.dice.choice(kinds)(), f"INSERT INTO audit VALUES ({self.new_id()})"]))
            time.sleep(pause)


class Watchers:
    """Counts what is seen of each source's books, and how much of that is broken."""

    def __init__(self, riffle):
        self.riffle, self.seen, self.broken, self.states = riffle, Counter(), Counter(), {source: set() for source in SOURCES}
        self.lock, self.over = threading.Lock(), threading.Event()
        for work in [self.read] + [lambda source=source: self.follow(source) for source in SOURCES]:
            threading.Thread(target=self.through_outages, args=[work], daemon=True).start()

    def note(self, source, way, rows):
        with self.lock:
            self.seen[source, way] += 1
            self.states[source].update(row[3] for row in rows)
            if [tuple(row[:3]) for row in rows] != [(MONEY, 0, 0)]:
                self.broken[source, way] += 1
                if source != "loose":
                    print("broken:", source, way, rows, flush=True)

    def through_outages(self, work):
        while not self.over.is_set():
            try:
                work()
            except OUTAGES:
                pass
            time.sleep(0.3)

    def read(self):
        connection = psycopg2.connect(host=HOST, port=self.riffle.pg_port, user="reader", dbname="riffle")
        try:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute("SET riffle.read = 'latest'")
            while not self.over.is_set():
                for source in SOURCES:
                    cursor.execute(f"SELECT * FROM {source}_books")
                    self.note(source, "reads", cursor.fetchall())
        finally:
            connection.close()

    def follow(self, source):
        rows = Counter()
        with urllib.request.urlopen(f"{self.riffle.url}/v1/views/{source}_books/changes") as stream:
            for line in stream:
                event = json.loads(line[5:]) if line.startswith(b"data:") else {}
                for change in event.get("changes", []):
                    rows[tuple(change["row"].values())] += change["diff"]
                if event.get("complete"):
                    rows = Counter({row: count for row, count in rows.items() if count})
                    self.note(source, "epochs", list(rows.elements()))

    def read_snapshots(self, source):
        table = StaticTable.from_metadata(self.riffle.call(f"/v1/sinks/{source}_lake")["metadata_location"])
        for snapshot in table.snapshots():
            self.note(source, "snapshots", [tuple(row.values()) for row in table.scan(snapshot_id=snapshot.snapshot_id).to_arrow().to_pylist()])

    def total(self, counts, loose):
        with self.lock:
            return Counter({way: sum(counts[source, way] for source in SOURCES if (source == "loose") == loose) for way in ["reads", "epochs", "snapshots"]})


def define(riffle):
    for source, (form, options) in SOURCES.items():
        for table, (columns, _) in TABLES.items():
            riffle.sql(f"CREATE TABLE {source}_{table} ({columns}) WITH (topic = '{form}.bank.public.{table}', envelope = 'debezium'{options})")
        riffle.sql(f"CREATE MATERIALIZED VIEW {source}_books AS " + BOOKS.format(p=source, money=MONEY))
        riffle.sql(f"CREATE SINK {source}_lake FROM {source}_books WITH (iceberg_table = 'bank.{source}', commit_interval = '1s')")
        riffle.sql(f"SELECT * FROM {source}_books")


def run(rounds, seed):
    with tempfile.TemporaryDirectory() as name, postgres(Path(name, "postgres")) as (port, database), server(Path(name, "broker")) as broker:
        database.execute("CREATE TABLE audit (id int PRIMARY KEY)")
        for table, (columns, partitions) in {**TABLES, "audit": ("", 1)}.items():
            if columns:
                database.execute(f"CREATE TABLE {table} ({columns})")
            create_topics(broker.kafka, partitions, *(f"{form}.bank.public.{table}" for form in ["json", "bare", "avro", "flat"]))
        create_topics(broker.kafka, 1, *(f"{form}.bank.transaction" for form in ["json", "bare", "avro", "flat"]))
        database.execute(f"INSERT INTO accounts SELECT id, 1000 FROM generate_series(0, {ACCOUNTS - 1}) id")
        bank = Bank(database, random.Random(seed))
        bank.work(100, 0)
        options = [f"--bootstrap-servers={broker.kafka}", f"--schema-registry-url={broker.url}/registry", "--riffle.prefix=_bank"]
        with server(Path(name, "riffle"), *options) as riffle:
            define(riffle)
            watchers = Watchers(riffle)
            connector = Connector(Path(name), port, broker, "bank", {"provide.transaction.metadata": "true", "offset.flush.interval.ms": 500, "max.batch.size": 64})
            try:
                endure(bank, connector, riffle, rounds)
                for source in SOURCES:
                    for table in TABLES:
                        database.execute(f"SELECT * FROM {table} ORDER BY id")
                        eventually(f"{source}_{table} equals PostgreSQL", lambda: riffle.sql(f"SELECT * FROM {source}_{table} ORDER BY id"), [list(row) for row in database])
                while watchers.total(watchers.seen, False).total() <= OBSERVATIONS or min(map(len, watchers.states.values())) < STATES:
                    bank.work(100)
            finally:
                watchers.over.set()
                connector.kill()
            for source in SOURCES:
                watchers.read_snapshots(source)
        seen, loose = watchers.total(watchers.seen, False), watchers.total(watchers.broken, True)
        check(f"every way of looking was tried: {dict(seen)}", min(seen.values()) >= 20, True)
        states = {source: len(states) for source, states in watchers.states.items()}
        check(f"no invariant was broken, in so many states: {states}", watchers.total(watchers.broken, False).total(), 0)
        check(f"with 'none' they were: {dict(loose)}", loose.total() > 0, True)


def endure(bank, connector, riffle, rounds):
    """The bank works on while each is down, so that they come back to a backlog, and the connector repeats events."""

    def catch_up():
        bank.database.execute("SELECT count(*) FROM transfers")
        eventually("Riffle catches up", lambda: riffle.sql("SELECT transfers FROM avro_books"), [list(bank.database.fetchone())])

    catch_up()
    for _ in range(rounds):
        bank.work(300)
        catch_up()
        offsets = connector.offsets.read_bytes()
        bank.work(300)
        connector.restart(offsets)
        bank.work(600)
        riffle.process.kill()
        riffle.process.wait()
        bank.work(100)
        riffle.start()
        bank.work(300)
        catch_up()
