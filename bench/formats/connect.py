"""Kafka Connect's JsonConverter, with its defaults, and Connect's view of Avro feed a JDBC sink from sinks with dialect = 'connect'.

    ./mvnw -Dquick -DskipTests package
    python bench/formats/connect.py

The tables that the JDBC sink makes must have the view's types and rows. It needs PostgreSQL's server, psycopg2 and confluent-kafka.
"""

import json
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

from database import postgres, program
from harness import HOST, await_sinks, check, server

# For each column its type in the view, a value, and its type as the JDBC sink makes it.
COLUMNS = {
    "small": ("smallint", "-2", "smallint"),
    "big": ("bigint", "9007199254740993", "bigint"),
    "ok": ("boolean", "true", "boolean"),
    "ratio": ("real", "0.5", "real"),
    "weight": ("double precision", "-1.25", "double precision"),
    "amount": ("numeric(12,2)", "-1.50", "numeric(12,2)"),
    "note": ("text", "Zoë", "text"),
    "photo": ("bytea", "\\x00ff", "bytea"),
    "token": ("uuid", "00000000-0000-0000-0000-000000000007", "uuid"),
    "due": ("date", "1969-12-31", "date"),
    "slot": ("time", "23:59:59.999", "time without time zone"),
    "placed": ("timestamp", "2024-02-29 12:00:00.042", "timestamp without time zone"),
    "more": ("jsonb", '{"a": [1]}', "json"),
    "tags": ("text[]", "{a,b}", "text[]"),
}
SINKS = {f"{form}_{envelope}": (form, envelope) for form in ["json", "avro"] for envelope in ["upsert", "debezium"]}


def main():
    with tempfile.TemporaryDirectory() as name, postgres(Path(name, "postgres")) as (port, database), server(Path(name, "riffle")) as riffle:
        values = ", ".join(f"'{value}'" for _, value, _ in COLUMNS.values())
        riffle.sql(f"""
            CREATE TABLE source (id int PRIMARY KEY, {", ".join(f"{column} {kind}" for column, (kind, _, _) in COLUMNS.items())});
            CREATE MATERIALIZED VIEW whole AS SELECT * FROM source;
            INSERT INTO source VALUES (1, {values}), (2, {values}); INSERT INTO source (id) VALUES (3)""")
        for sink, (form, envelope) in SINKS.items():
            options = f"format = '{form}', envelope = '{envelope}', key = 'id', dialect = 'connect', partitions = 1"
            riffle.sql(f"CREATE SINK {sink} FROM whole WITH (topic = '{sink}', {options})")
        await_sinks(riffle, "whole", *SINKS)
        riffle.sql("DELETE FROM source WHERE id = 2; UPDATE source SET amount = amount * 3")
        await_sinks(riffle, "whole", *SINKS)
        subprocess.run([*program("Drain"), riffle.kafka, riffle.url + "/registry", f"jdbc:postgresql://{HOST}:{port}/postgres", *SINKS], check=True)
        for sink in SINKS:
            database.execute("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0", [sink])
            types = {column: kind.replace("(6)", "") for column, kind in database}
            check(f"{sink} gives a table of the right types", types, {"id": "integer", **{column: made for column, (_, _, made) in COLUMNS.items()}})
            database.execute(f"SELECT to_json(t)::text FROM {sink} t ORDER BY id")
            rows = [json.loads(row, parse_float=Decimal) for (row,) in database]
            check("and of the view's rows", [[row[column] for column in ["id", *COLUMNS]] for row in rows], riffle.sql("SELECT * FROM whole ORDER BY id"))


if __name__ == "__main__":
    main()
