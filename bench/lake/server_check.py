"""Kills the real server at random moments while a sink commits, and after each kill reads the table with pyiceberg.

    ./mvnw -Dquick -DskipTests package
    python bench/lake/server_check.py [--s3] [--kills N] [--seed N]

Each change is one message, so every state of the view is one that the model here has had. It needs what check.py does.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog

from s3_server import HOST, free_ports, s3_server

JAR = Path(__file__).resolve().parents[2] / "app/target/riffle.jar"
ROWS = 5000
DEFINITIONS = """
    CREATE TABLE t (id int PRIMARY KEY, g text, v double precision) WITH (partitions = 1);
    CREATE MATERIALIZED VIEW scores AS SELECT g, v FROM t WHERE v < 90;
    CREATE SINK lake FROM scores WITH (iceberg_table = 'shop.scores', sort_by = 'v DESC', commit_interval = '1s')"""


class Server:
    def __init__(self, directory, storage):
        port, kafka_port = free_ports(2)
        self.url = f"http://{HOST}:{port}"
        self.log = directory / "server.log"
        self.command = ["java", "-jar", JAR, "serve", f"--port={port}", f"--kafka-port={kafka_port}"]
        self.command += [f"--data-dir={directory}", *(f"--riffle.iceberg.catalog.{k}={v}" for k, v in storage.items())]

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        self.wait(lambda: self.call("/actuator/health/readiness"))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.load(response)

    def sql(self, text):
        return self.call("/v1/sql", {"sql": text})["results"][-1]["rows"]

    def wait(self, condition):
        deadline = time.monotonic() + 180
        while True:
            try:
                if condition():
                    return
            except (urllib.error.URLError, ConnectionError):
                pass
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.2)

    def await_sink(self):
        epoch = self.call("/v1/views/scores/rows?_fresh=true&_limit=1")["epoch"]
        self.wait(lambda: self.call("/v1/sinks/lake")["epoch"] >= epoch)


def view_of(model):
    return Counter(row for row in model.values() if row[1] < 90)


def change(server, model, chance):
    """Updates or deletes a random slice of the rows."""
    rest = chance.randrange(97)
    ids = [id for id in model if id % 97 == rest]
    if chance.random() < 0.1:
        server.sql(f"DELETE FROM t WHERE id % 97 = {rest}")
        for id in ids:
            del model[id]
    else:
        value = chance.randrange(200) / 2
        server.sql(f"UPDATE t SET v = {value} WHERE id % 97 = {rest}")
        model.update({id: (model[id][0], value) for id in ids})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--s3", action="store_true")
    parser.add_argument("--kills", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)

    with tempfile.TemporaryDirectory() as name, s3_server(Path(name)) if options.s3 else nullcontext({}) as storage:
        server = Server(Path(name), storage)

        def read():
            table = SqlCatalog("riffle", uri=f"sqlite:///{name}/iceberg/catalog.db", **storage).load_table("shop.scores")
            commits = [each.summary for each in table.snapshots() if each.summary.operation.value != "replace"]
            assert len({commit["riffle.epoch"] for commit in commits}) == len(commits), "an epoch was committed twice"
            print(f"{len(commits)} commits and {len(table.snapshots()) - len(commits)} compactions", flush=True)
            return Counter((row["g"], row["v"]) for row in table.scan().to_arrow().to_pylist())

        try:
            server.start()
            server.sql(DEFINITIONS)
            model = {id: (f"größe {id % 7}", float(id % 100)) for id in range(ROWS)}
            server.sql("INSERT INTO t VALUES " + ",".join(f"({id}, '{g}', {v})" for id, (g, v) in model.items()))
            server.await_sink()
            for _ in range(options.kills):
                states = [view_of(model)]
                until = time.monotonic() + chance.uniform(5, 14)
                while time.monotonic() < until:
                    change(server, model, chance)
                    states.append(view_of(model))
                server.kill()
                assert read() in states, "after a kill, the table is in a state that the view never had"
                server.start()
                server.await_sink()
                assert read() == view_of(model), "after a restart, the table differs from the view"
            assert server.call("/v1/sinks/lake/compact", {})["data_file_count"] == 1
            assert read() == view_of(model) == Counter(map(tuple, server.sql("SELECT * FROM scores")))
            assert "anew" not in server.log.read_text(), "the sink wrote its whole table again"
            print("passed")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
