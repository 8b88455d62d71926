"""Input that is larger than the heap: bad messages by the million, and a file to import.

    python bench/formats/limits.py bad-messages [json] [avro] [debezium] [diff]
    python bench/formats/limits.py import [ROWS]

It needs confluent-kafka.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from confluent_kafka import Producer

from harness import JAR, check, create_topics, server

HEAP = "-Xmx384m"
ROUND = 250_000


def bad_messages(riffle, names):
    tables = {
        "json": "(n int) WITH (topic = 'bad')",
        "avro": "(n int) WITH (topic = 'bad', format = 'avro')",
        "debezium": "(id int PRIMARY KEY, n int) WITH (topic = 'bad', envelope = 'debezium')",
        "diff": "(n int) WITH (topic = 'bad', envelope = 'diff')",
    }
    tables = {name: tables[name] for name in names or tables}
    create_topics(riffle.kafka, 2, "bad")
    for name, definition in tables.items():
        riffle.sql(f"CREATE TABLE t_{name} {definition}; CREATE MATERIALIZED VIEW v_{name} AS SELECT count(*), sum(n) FROM t_{name}")
    producer = Producer({"bootstrap.servers": riffle.kafka, "linger.ms": 50, "log_level": 2, "queue.buffering.max.messages": ROUND})
    dice = random.Random(1)
    heaps = []
    for sent in range(ROUND, 5 * ROUND + 1, ROUND):
        for number in range(sent - ROUND, sent):
            spoilt = [b"\0" + dice.randbytes(12), b"[" + dice.randbytes(20), b'{"n":"x%d"}' % number, b'{"n":"y","diff":-1,"row":{"n":%d}}' % number]
            producer.produce("bad", spoilt[number % 4], b"%d" % number)
        producer.flush()
        for name in tables:
            rows = riffle.sql(f"SELECT * FROM v_{name}")
            check(f"{name} counts {sent:,} errors and no row", (riffle.errors(f"v_{name}")["error_count"], rows), (sent, [[0, None]]))
        heaps.append(riffle.live_heap_mb())
    print("live heap in MB after each round:", heaps)
    check("the heap stays within 10% over the last million", max(heaps) <= 1.1 * heaps[0], True)


def large_import(riffle, directory, rows):
    file = directory / "large.csv"
    with file.open("w") as out:
        out.write("id,name,amount,placed\n")
        for number in range(rows):
            out.write(f"{number * 7919 % rows},{f'{number:020x}' * 5},{number % 1000}.25,2024-02-29 12:00:00\n")
    size = file.stat().st_size
    riffle.sql("CREATE TABLE large (id bigint PRIMARY KEY, name text, amount numeric(9,2), placed timestamp)")

    def load(last_line):
        with file.open("r+") as out:
            out.truncate(size)
            out.seek(size)
            out.write(last_line)
        started = time.monotonic()
        done = subprocess.run(["java", "-Xmx64m", "-jar", JAR, "import", "large", file, "--url", riffle.url], capture_output=True, text=True)
        print(f"{size >> 20} MB in {time.monotonic() - started:.0f} s: {done.stdout}{done.stderr}", end="")
        return done.returncode, f"line {rows + 2}:" in done.stderr

    for why, line in [("a bad value", "-1,x,oops,\n"), ("a repeated key", "5,x,1,\n")]:
        check(f"{why} on the last line loads nothing", (load(line), riffle.sql("SELECT count(*) FROM large")), ((1, True), [[0]]))
    check("without it the file is loaded", load(""), (0, False))
    check("with every row", riffle.sql("SELECT count(*), sum(id) FROM large"), [[rows, rows * (rows - 1) // 2]])


def main():
    options = ["--riffle.read-timeout=5m", "--riffle.cache-size=16MB"]
    if sys.argv[1] != "import":
        # The cache and the producers' buffers grow until they are full. These are full after the first round.
        options[1:] = ["--riffle.cache-size=1MB", "--spring.kafka.streams.properties.producer.buffer.memory=2097152"]
    with tempfile.TemporaryDirectory() as directory, server(directory, *options, java=[HEAP]) as riffle:
        if sys.argv[1] == "import":
            large_import(riffle, Path(directory), int(sys.argv[2]) if sys.argv[2:] else 4_000_000)
        else:
            bad_messages(riffle, sys.argv[2:])


if __name__ == "__main__":
    main()
