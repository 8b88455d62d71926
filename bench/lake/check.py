"""Kills sinks and workers at random moments, and after each kill reads the table with pyiceberg.

    ./mvnw -Dquick -Pbench -pl bench -am compile
    python bench/lake/check.py [--s3] [--kills N] [--seed N]

Two processes write the same table at once. With --s3 the warehouse is in SeaweedFS on loopback. It needs pyiceberg,
pyarrow and sqlalchemy, and for --s3 the program weed on the PATH; conda-forge has them all.
"""

import argparse
import math
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet
from pyiceberg.catalog.sql import SqlCatalog

from s3_server import s3_server

TARGET = Path(__file__).resolve().parent.parent / "target"
REGIONS = ["north", "süd", "東", None]


def view(epoch):
    """The same formula as in SinkDriver."""
    rows = Counter()
    for id in range(20_000):
        version = epoch - (id + epoch) % 23
        total = Decimal(id * version % 100_000).scaleb(-2)
        score = "NaN" if id % 50 == 0 else version / 4
        placed = datetime(1970, 1, 1) + timedelta(days=id % 2, microseconds=id)
        rows[id, REGIONS[id % 4], total, score, placed] = (id + version) % 3
    return +rows


def java(main, *arguments):
    classpath = f"{TARGET / 'classes'}:{(TARGET / 'classpath').read_text()}"
    options = ["-Xmx256m", "-XX:TieredStopAtLevel=1", "-Dslf4j.internal.verbosity=ERROR"]
    return ["java", *options, "-cp", classpath, f"io.riffle.bench.lake.{main}", *map(str, arguments)]


def check_content(table):
    epoch = int(table.current_snapshot().summary["riffle.epoch"])
    found = Counter(
        (row["id"], row["region"], row["total"], "NaN" if math.isnan(row["score"]) else row["score"], row["placed"])
        for row in table.scan().to_arrow().to_pylist()
    )
    assert found == view(epoch), f"the table differs from the view at epoch {epoch}"
    history = sorted(table.snapshots(), key=lambda snapshot: snapshot.sequence_number)
    for parent, child in zip(history, history[1:]):
        step = int(child.summary["riffle.epoch"]) - int(parent.summary["riffle.epoch"])
        assert step == (0 if child.summary.operation.value == "replace" else 1), f"{parent} is followed by {child}"
    summary = table.current_snapshot().summary
    print(
        f"epoch {epoch}: {found.total()} rows match, in {summary['total-data-files']} files"
        f" with {summary['total-delete-files']} deletion vectors"
    )


def check_files(table):
    for task in table.scan().plan_files():
        assert not task.delete_files
        with table.io.new_input(task.file.file_path).open() as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            assert file.metadata.row_group(0).column(0).compression == "ZSTD"
            keys = [(row["region"] is None, row["region"] or "", -row["total"]) for row in file.read().to_pylist()]
            assert keys == sorted(keys), f"{task.file.file_path} is not sorted"


def run_and_kill(command, log, chance):
    """Lets two writers run until one has committed, and then kills each at a moment of its own."""
    commits = log.read_text().count("committed")
    with log.open("a") as output:
        writers = [subprocess.Popen(command, stdout=output, stderr=output) for _ in range(2)]
    try:
        deadline = time.monotonic() + 120
        while log.read_text().count("committed") == commits and all(writer.poll() is None for writer in writers):
            assert time.monotonic() < deadline, "nothing was committed:\n" + log.read_text()
            time.sleep(0.05)
        for writer in writers:
            time.sleep(chance.uniform(0, 3))
            assert writer.poll() is None, "a writer failed:\n" + log.read_text()
            writer.kill()
    finally:
        for writer in writers:
            writer.kill()
            writer.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--s3", action="store_true")
    parser.add_argument("--kills", type=int, default=10, help="how many times to kill both writers")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)

    with tempfile.TemporaryDirectory() as name, s3_server(Path(name)) if options.s3 else nullcontext({}) as storage:
        directory = Path(name)
        properties = [f"{key}={value}" for key, value in storage.items()]
        log = directory / "writers.log"
        log.touch()

        def load():
            uri = f"sqlite:///{directory}/iceberg/catalog.db"
            return SqlCatalog("riffle", uri=uri, **storage).load_table("shop.orders")

        for _ in range(options.kills):
            run_and_kill(java("SinkDriver", directory, *properties), log, chance)
            check_content(load())

        flags = [f"--catalog-property={each}" for each in properties]
        compact = ["shop.orders", "--all", "--data-dir", directory, "--spill-dir", directory / "spill"]
        subprocess.run(java("Compact", *compact, "--expire-older-than=0s", *flags), check=True)
        check_content(load())
        check_files(load())
        assert not list((directory / "spill").iterdir()), "spills were left"

        lines = log.read_text().splitlines()
        failures = [line for line in lines if line.startswith("failed") and "CONFLICT" not in line]
        assert not failures, failures
        print("passed:", dict(Counter(line.split()[0] for line in lines if line.strip())))


if __name__ == "__main__":
    main()
