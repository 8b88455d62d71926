"""Debezium writes values of many types in each of its modes, and Riffle must read what PostgreSQL has.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/modes.py

Each row is read from a snapshot and from the log, in JSON with and without schemas and in Avro. It needs PostgreSQL's server with
hstore, psycopg2 and confluent-kafka.
"""

import json
import tempfile
from decimal import Decimal
from pathlib import Path

from database import Connector, postgres
from harness import create_topics, eventually, server

# For each column its type in PostgreSQL and in Riffle, and some values. Times have milliseconds, which every mode keeps.
COLUMNS = {
    "amount": ("numeric(12,2)", "numeric(12,2)", ["-1.50", "0", "9999999999.99"]),
    "rate": ("numeric", "numeric", ["0.125", "-100"]),
    "price": ("money", "numeric(12,2)", ["-1234.50"]),
    "weight": ("float8", "float8", ["NaN", "-Infinity", "1e-300"]),
    "due": ("date", "date", ["2024-02-29", "0001-01-01", "0044-03-15 BC", "12345-01-01", "infinity", "-infinity"]),
    "slot": ("time", "time", ["00:00", "23:59:59.999"]),
    "zoned_slot": ("timetz", "time", ["12:00:00.5+00"]),
    "placed": ("timestamp", "timestamp", ["1969-12-31 23:59:59.999", "2024-02-29 12:00", "infinity", "-infinity"]),
    "shipped": ("timestamptz", "timestamptz", ["2024-02-29 13:00:00.042+01", "0044-03-15 12:00+00 BC", "12345-01-01 00:00+00", "infinity", "-infinity"]),
    "span": ("interval", "interval", ["01:02:03.5", "-00:00:01"]),
    "photo": ("bytea", "bytea", ["\\xfbff00", ""]),
    "pairs": ("hstore", "jsonb", ["a=>1, b=>NULL"]),
    "mood": ("mood", "text", ["glad"]),
    "host": ("inet", "text", ["192.0.2.1"]),
    "one_bit": ("bit(1)", "boolean", ["1"]),
    "amounts": ("numeric(6,2)[]", "numeric(6,2)[]", ["{1.50,NULL}"]),
    "days": ("date[]", "date[]", ["{2024-02-29}"]),
}
EXPECTED = {"price": "price::numeric", "zoned_slot": "zoned_slot::time", "pairs": "hstore_to_jsonb(pairs)", "one_bit": "one_bit = '1'"}
SETTINGS = ["time.precision.mode", "decimal.handling.mode", "interval.handling.mode", "binary.handling.mode", "hstore.handling.mode"]
# For each connector its settings, the options that every table then needs, and those that one of JSON without schemas needs too.
MODES = {
    "usual": (["adaptive", "precise", "numeric", "bytes", "json"], "", ", timestamp_unit = 'us', decimal_encoding = 'base64'"),
    "connect": (["connect", "double", "string", "hex", "map"], ", bytea_encoding = 'hex'", ", timestamp_unit = 'ms'"),
    "strings": (["isostring", "string", "string", "base64-url-safe", "json"], ", bytea_encoding = 'base64'", ", decimal_encoding = 'text'"),
    "nanos": (["nanoseconds", "string", "string", "base64", "map"], ", bytea_encoding = 'base64'", ", timestamp_unit = 'ns', decimal_encoding = 'text'"),
}
# Only a decimal that is written as a string can be one of these.
SPECIAL = {"rate": ["NaN", "Infinity", "-Infinity"]}
FORMATS = ["json", "bare", "avro"]


def fill(database, first):
    """A row for each value, with nulls in the other columns."""
    cells = [(column, value) for column, (_, _, values) in COLUMNS.items() for value in values]
    special = [(column, value) for column, values in SPECIAL.items() for value in values]
    for number, (column, value) in enumerate(cells + special):
        database.execute(f"INSERT INTO things (id, special, {column}) VALUES (%s, %s, %s)", [first + number, number >= len(cells), value])


def differences(riffle, database, table, with_special):
    condition = "true" if with_special else "NOT special"
    columns = ", ".join(f"{EXPECTED.get(column, column)} AS {column}" for column in COLUMNS)
    database.execute(f"SELECT to_json(q)::text FROM (SELECT id, {columns} FROM things WHERE {condition}) q")
    expected = [list(json.loads(row, parse_float=Decimal).values()) for (row,) in database]
    found = riffle.sql(f"SELECT id, {', '.join(COLUMNS)} FROM {table}_view WHERE {condition}")

    def cells(rows, others):
        return [[value for value in row if value is not None] for row in rows if row not in others]

    return [error["detail"] for error in riffle.errors(f"{table}_view")["errors"]], cells(found, expected), cells(expected, found)


def main():
    with tempfile.TemporaryDirectory() as name, postgres(Path(name, "postgres")) as (port, database), server(Path(name, "riffle")) as riffle:
        database.execute("CREATE EXTENSION hstore; CREATE TYPE mood AS ENUM ('glad')")
        database.execute(f"CREATE TABLE things (id int PRIMARY KEY, special boolean, {', '.join(f'{c} {kind}' for c, (kind, _, _) in COLUMNS.items())})")
        columns = ", ".join(f"{column} {kind}" for column, (_, kind, _) in COLUMNS.items())
        for mode, (settings, options, bare_options) in MODES.items():
            database.execute("TRUNCATE things")
            fill(database, 0)
            create_topics(riffle.kafka, 1, *(f"{form}.{mode}.public.things" for form in [*FORMATS, "flat"]))
            connector = Connector(Path(name), port, riffle, mode, dict(zip(SETTINGS, settings)))
            try:
                eventually("the snapshot begins", lambda: f"avro.{mode}.public.things-value" in riffle.call("/registry/subjects"), True)
                fill(database, 1000)
                for form in FORMATS:
                    table = f"{mode}_{form}"
                    more = {"bare": bare_options, "avro": ", format = 'avro'"}.get(form, "")
                    riffle.sql(f"""
                        CREATE TABLE {table} (id int PRIMARY KEY, special boolean, {columns})
                          WITH (topic = '{form}.{mode}.public.things', envelope = 'debezium'{options}{more});
                        CREATE MATERIALIZED VIEW {table}_view AS SELECT * FROM {table}""")
                    eventually(f"{form} with {', '.join(settings)}", lambda: differences(riffle, database, table, settings[1] != "precise"), ([], [], []), 30)
            finally:
                connector.kill()


if __name__ == "__main__":
    main()
