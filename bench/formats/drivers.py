"""PostgreSQL's clients, unchanged, against the real jar: psql, psycopg, asyncpg, SQLAlchemy, node's pg, and what Grafana and Metabase ask.

    micromamba create -p ENV -c conda-forge python=3.13 psycopg asyncpg sqlalchemy python-confluent-kafka
    npm install --prefix MODULES pg
    NODE_PATH=MODULES/node_modules ENV/bin/python bench/formats/drivers.py [PORT]

With a port it uses the empty server there. pgjdbc, HikariCP, Spring and Hibernate are in the tests.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import asyncpg
import psycopg
import sqlalchemy
from harness import HOST, check, server
from psycopg.types.json import Jsonb
from sqlalchemy import orm

SHOP = """
CREATE TABLE orders (id int PRIMARY KEY, customer varchar(20) NOT NULL, total numeric(10,2) DEFAULT 0, placed timestamptz);
CREATE INDEX by_customer ON orders (customer, placed DESC);
CREATE MATERIALIZED VIEW spent AS SELECT customer, sum(total) AS total FROM orders GROUP BY customer;
CREATE VIEW large AS SELECT id FROM orders WHERE total > 10;
CREATE SCHEMA audit;
CREATE TABLE audit.notes (note text);
COMMENT ON TABLE orders IS 'what was bought';
COMMENT ON COLUMN orders.total IS 'in euros';
INSERT INTO orders VALUES (1, 'ann', 12.5, '2024-05-01 10:00Z'), (2, 'bob', 3, '2024-05-01 10:07Z');
CREATE TABLE kinds (
  id int PRIMARY KEY, b bool, s int2, l int8, n numeric, r real, d float8, t text, y bytea, u uuid, dt date, tm time, ts timestamp,
  tz timestamptz, iv interval, a int[], ta text[], j jsonb)
"""
VALUES = (
    True, -3, 2**40, Decimal("-12345.0670"), 1.5, 1e100, "tab\t'ü'\n\\", b"\0\xff", uuid.UUID(int=5), date(1999, 12, 31), time(1, 2, 3, 4),
    datetime(2024, 2, 29, 12, 0, 0, 1), datetime(1969, 1, 1, tzinfo=timezone.utc), timedelta(days=-2, seconds=5), [1, None], ["a,b", 'c"'],
)  # fmt: skip


def psql(port):
    def run(*commands, text=None):
        line = ["psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-h", HOST, "-p", str(port), "-U", "me", *[f"--command={each}" for each in commands]]
        return subprocess.run(line, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()

    check("psql \\d", [line.split("|")[1] for line in run("\\d")], ["kinds", "large", "orders", "spent"])
    check("psql \\dt", run("\\dt audit.*"), ["audit|notes|table|me"])
    check("psql \\dm", run("\\dm"), ["public|spent|materialized view|me"])
    check("psql \\di", run("\\di by*"), ["public|by_customer|index|me|orders"])
    check("psql \\dn", run("\\dn"), ["audit|me", "public|me"])
    check("psql \\d name", run("\\d orders")[1:3], ["customer|character varying(20)||not null|", "total|numeric(10,2)|||0"])
    check("psql \\d of a view", run("\\d spent", "\\d large"), ["customer|character varying(20)|||", "total|numeric|||", "id|integer|||"])
    check("psql \\dt+", run("\\dt+ orders")[0].endswith("what was bought"), True)
    check("psql \\copy in", run("\\copy audit.notes from pstdin csv header", text='note\r\n"a,\nb"\r\n'), ["COPY 1"])
    check("psql \\copy out", run("\\copy audit.notes to pstdout")[0], "a,\\nb")


def with_psycopg(url):
    with psycopg.connect(url) as connection:
        for key, mark in enumerate(("%t", "%b")):
            row = (key, *VALUES, Jsonb({"k": [1]}))
            connection.execute(f"INSERT INTO kinds VALUES ({', '.join([mark] * len(row))})", row)
            found = connection.execute("SELECT * FROM kinds WHERE id = %s", [key], binary=mark == "%b", prepare=True).fetchone()
            check(f"psycopg's values as {mark}", found, (key, *VALUES, {"k": [1]}))
        connection.commit()
        connection.cursor().executemany("INSERT INTO orders (id, customer) VALUES (%s, %s)", [(3, "cy"), (4, "cy")])
        try:
            with connection.transaction():
                connection.execute("INSERT INTO orders (id, customer) VALUES (5, 'x'), (3, 'x')")
        except psycopg.errors.UniqueViolation:
            check("psycopg's savepoint", connection.execute("SELECT count(*) FROM orders WHERE id = ANY(%s)", [[3, 4, 5]]).fetchone(), (2,))
        connection.rollback()
        with connection.cursor().copy("COPY audit.notes FROM STDIN") as copy:
            copy.write_row(["from\tpsycopg"])
        with connection.cursor().copy("COPY (SELECT * FROM audit.notes ORDER BY 1) TO STDOUT") as copy:
            check("psycopg's COPY", list(copy.rows()), [("a,\nb",), ("from\tpsycopg",)])
        connection.rollback()
    with psycopg.connect(url, autocommit=True) as follower, psycopg.connect(url, autocommit=True) as writer:
        try:
            with follower.cursor().copy("COPY (SUBSCRIBE SELECT total FROM spent WHERE customer = 'bob') TO STDOUT") as copy:
                seen = [copy.read_row()[1:]]
                writer.execute("UPDATE orders SET total = total + 1")
                seen += [copy.read_row()[1:], copy.read_row()[1:]]
                follower.cancel_safe()
                copy.read_row()
        except psycopg.errors.QueryCanceled:
            check("psycopg's subscription", seen, [("1", "3.00"), ("-1", "3.00"), ("1", "4.00")])
        check("psycopg after a cancel", follower.execute("UPDATE orders SET total = total - 1").rowcount, 2)


async def with_asyncpg(url):
    async with asyncpg.create_pool(url, min_size=1, max_size=2) as pool:
        row = (10, *VALUES, '{"k": 1}')
        await pool.execute(f"INSERT INTO kinds VALUES ({', '.join(f'${n + 1}' for n in range(len(row)))})", *row)
        check("asyncpg's values", tuple(await pool.fetchrow("SELECT * FROM kinds WHERE id = $1", 10)), row)
        check("asyncpg's arrays and limits", await pool.fetchval("SELECT id FROM orders WHERE id = ANY($1) ORDER BY id LIMIT $2", [2, 7], 1), 2)
        async with pool.acquire() as connection:
            await connection.copy_records_to_table("kinds", records=[(11, *row[1:])])
            try:
                await connection.executemany("INSERT INTO kinds (id) VALUES ($1)", [(12,), (11,)])
            except asyncpg.UniqueViolationError:
                check("asyncpg's batch fails whole", await connection.fetchval("SELECT max(id) FROM kinds"), 11)
            async with connection.transaction(readonly=True):
                found = [each["n"] async for each in connection.cursor("SELECT n FROM generate_series(1, 25) n", prefetch=10)]
            check("asyncpg's cursor", found, list(range(1, 26)))


def with_sqlalchemy(url):
    engine = sqlalchemy.create_engine(url.replace("postgresql", "postgresql+psycopg"))
    seen = sqlalchemy.inspect(engine)
    check("SQLAlchemy's names", (sorted(seen.get_table_names()), seen.get_view_names(), seen.get_materialized_view_names()),
          (["kinds", "orders"], ["large"], ["spent"]))  # fmt: skip
    check("SQLAlchemy's schemas", seen.get_schema_names(), ["audit", "information_schema", "public"])
    columns = [(each["name"], str(each["type"]), each["nullable"], each["default"], each["comment"]) for each in seen.get_columns("orders")]
    check("SQLAlchemy's columns", columns[1:3], [("customer", "VARCHAR(20)", False, None, None), ("total", "NUMERIC(10, 2)", True, "0", "in euros")])
    check("SQLAlchemy's key", seen.get_pk_constraint("orders")["constrained_columns"], ["id"])
    indexes = [(each["name"], each["column_names"], each["column_sorting"]) for each in seen.get_indexes("orders")]
    check("SQLAlchemy's indexes", indexes, [("by_customer", ["customer", "placed"], {"placed": ("desc",)})])
    metadata = sqlalchemy.MetaData()
    metadata.reflect(engine, views=True)
    metadata.reflect(engine, schema="audit")
    check("SQLAlchemy's reflection", sorted(metadata.tables), ["audit.notes", "kinds", "large", "orders", "spent"])

    class Order(orm.declarative_base(metadata=metadata)):
        __table__ = metadata.tables["orders"]

    with orm.Session(engine) as session:
        session.add(Order(id=9, customer="di"))
        session.commit()
        check("SQLAlchemy's ORM", session.get(Order, 9).total, Decimal("0.00"))
        session.delete(session.get(Order, 9))
        session.commit()
    engine.dispose()


def with_node(url):
    printed = subprocess.run(["node", Path(__file__).with_name("drivers.cjs"), url], stdout=subprocess.PIPE, check=True).stdout
    check("node's pg", json.loads(printed), [[{"id": 1, "total": "12.50", "placed": "2024-05-01T10:00:00.000Z"}], 1, "42703 8", [{"customer": "ann"}]])


def with_dashboards(url):
    """Statements of the forms that the two programs' sources build."""
    path = "string_to_array(current_setting('search_path'), ',')"
    on_path = f"""quote_ident(table_schema) IN (SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
        FROM generate_series(array_lower({path}, 1), array_upper({path}, 1)) AS i, {path} s)"""
    columns = f"""SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
        WHERE CASE WHEN array_length(parse_ident('@'), 1) = 2
          THEN quote_ident(table_schema) = (parse_ident('@'))[1] AND quote_ident(table_name) = (parse_ident('@'))[2]
          ELSE quote_ident(table_name) = '@' AND {on_path} END"""
    grafana = {
        "SELECT current_setting('server_version_num')::int/100 as version": [(1500,)],
        "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'": [],
        f"""SELECT CASE WHEN {on_path} THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
            FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog')
            ORDER BY CASE WHEN {on_path} THEN 0 ELSE 1 END, 1""": [("kinds",), ("large",), ("orders",), ("audit.notes",)],
        columns.replace("@", "large"): [("id", "integer")],
        columns.replace("@", "audit.notes"): [("note", "text")],
        """SELECT floor(extract(epoch from placed)/300)*300 AS "time", sum(total) FROM orders
            WHERE placed BETWEEN '2024-05-01T00:00:00Z' AND '2024-05-01T10:05:00.5Z' GROUP BY 1 ORDER BY 1""": [(1714557600, Decimal("12.50"))],
    }
    named = "'\"' || replace(t.schemaname, '\"', '\"\"') || '\".\"' || t.objectname || '\"'"
    metabase = {
        "show timezone;": [("UTC",)],
        "SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum e)": [],
        """SELECT "c"."relname", "d"."description", NULLIF("stat"."n_live_tup", 0) FROM "pg_catalog"."pg_class" AS "c"
            INNER JOIN "pg_catalog"."pg_namespace" AS "n" ON "c"."relnamespace" = "n"."oid"
            LEFT JOIN "pg_catalog"."pg_description" AS "d" ON "c"."oid" = "d"."objoid" AND "d"."objsubid" = 0 AND "d"."classoid" = 'pg_class'::regclass
            LEFT JOIN "pg_stat_user_tables" AS "stat" ON "n"."nspname" = "stat"."schemaname" AND "c"."relname" = "stat"."relname"
            WHERE "n"."nspname" !~ '^pg_' AND c.relkind in ('r', 'p', 'v', 'f', 'm') AND c.relname IN ('orders', 'large')
            ORDER BY 1""": [("large", None, None), ("orders", "what was bought", 2)],
        """SELECT c.column_name, FORMAT('%s', c.udt_name), pk.column_name IS NOT NULL,
              COL_DESCRIPTION(CAST(CAST(FORMAT('%I.%I', CAST(c.table_schema AS TEXT), CAST(c.table_name AS TEXT)) AS REGCLASS) AS OID), c.ordinal_position),
              (column_default IS NULL OR LOWER(column_default) = 'null') AND is_nullable = 'NO' AND NOT (is_identity <> 'NO'), is_generated = 'ALWAYS'
            FROM information_schema.columns AS c LEFT JOIN (
              SELECT tc.table_schema, tc.table_name, kc.column_name FROM information_schema.table_constraints AS tc
              INNER JOIN information_schema.key_column_usage AS kc
                ON tc.constraint_name = kc.constraint_name AND tc.table_schema = kc.table_schema AND tc.table_name = kc.table_name
              WHERE tc.constraint_type = 'PRIMARY KEY') AS pk
              ON c.table_schema = pk.table_schema AND c.table_name = pk.table_name AND c.column_name = pk.column_name
            WHERE c.table_schema !~ '^information_schema|catalog_history|pg_' AND c.table_name IN ('orders', 'spent') AND c.column_name IN ('id', 'total')
            UNION ALL SELECT pa.attname, FORMAT('%s', pt.typname), FALSE, COL_DESCRIPTION(pc.oid, pa.attnum), FALSE, FALSE
            FROM pg_catalog.pg_class AS pc INNER JOIN pg_catalog.pg_attribute AS pa ON pa.attrelid = pc.oid
              INNER JOIN pg_catalog.pg_type AS pt ON pt.oid = pa.atttypid WHERE pc.relkind = 'm' AND pa.attnum >= 2
            ORDER BY 1, 4""": [
            ("id", "int4", True, None, True, False), ("total", "numeric", False, "in euros", False, False), ("total", "numeric", False, None, False, False),
        ],
        """SELECT fk.relname, col.attname FROM pg_constraint AS c INNER JOIN pg_class AS fk ON c.conrelid = fk.oid
            INNER JOIN pg_attribute AS col ON c.conrelid = col.attrelid
            WHERE c.contype = 'f'::char AND col.attnum = ANY(c.conkey) AND col.attnum = ANY(c.confkey)""": [],
        f"""with privileges as (select NULL as role, t.schemaname as schema, t.objectname as table,
              pg_catalog.has_any_column_privilege(current_user, {named}, 'update') as update,
              pg_catalog.has_any_column_privilege(current_user, {named}, 'select') as select,
              pg_catalog.has_table_privilege(current_user, {named}, 'delete') as delete
            from (select schemaname, tablename as objectname from pg_catalog.pg_tables
              union select schemaname, viewname from pg_catalog.pg_views union select schemaname, matviewname from pg_catalog.pg_matviews) t
            where t.schemaname !~ '^pg_' and pg_catalog.has_schema_privilege(current_user, t.schemaname, 'usage'))
            select t.* from privileges t where t.table in ('orders', 'spent') order by 3""": [
            (None, "public", "orders", True, True, True), (None, "public", "spent", False, True, False),
        ],
        'SELECT TRUE AS "_" FROM "public"."spent" WHERE 1 <> 1 LIMIT 0': [],
        """-- Metabase:: userID: 1
            SELECT DATE_TRUNC('month', "public"."orders"."placed")::date AS "placed", COUNT(*) AS "count" FROM "public"."orders"
            WHERE "public"."orders"."placed" < DATE_TRUNC('day', NOW() + INTERVAL '1 day')
            GROUP BY DATE_TRUNC('month', "public"."orders"."placed") LIMIT 1048575""": [(date(2024, 5, 1), 2)],
    }  # fmt: skip
    with psycopg.connect(url, autocommit=True) as connection:
        for program, statements in (("Grafana", grafana), ("Metabase", metabase)):
            for sql, rows in statements.items():
                check(f"{program}: {' '.join(sql.split())[:50]}", connection.execute(sql).fetchall(), rows)
        connection.execute("SET SESSION TIMEZONE TO 'Asia/Tokyo'; SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")
        check("Metabase's time zone", connection.execute("SELECT min(placed)::text FROM orders").fetchone(), ("2024-05-01 19:00:00+09",))


def main(port):
    url = f"postgresql://me@{HOST}:{port}/shop"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(SHOP)
    psql(port)
    with_dashboards(url)
    with_psycopg(url)
    asyncio.run(with_asyncpg(url))
    with_sqlalchemy(url)
    with_node(url)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(int(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as directory, server(directory) as running:
            main(running.pg_port)
