"""Times DuckDB's ORDER BY from the benchmark's Parquet files into one zstd file. Arguments: DIR ROUNDS."""

import sys
import time
from pathlib import Path

import duckdb

directory, rounds = Path(sys.argv[1]), int(sys.argv[2])
files = directory / "iceberg/warehouse/bench/trips/data/trips-*.parquet"
output = directory / "duckdb.parquet"

for limit in ("8GiB", "256MiB"):
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": limit,
            "temp_directory": str(directory / "duckdb"),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    for _ in range(rounds):
        start = time.monotonic()
        try:
            (rows,) = connection.execute(
                f"COPY (FROM read_parquet('{files}') ORDER BY pickup, pickup_zone) TO '{output}' (COMPRESSION zstd)"
            ).fetchone()
        except duckdb.OutOfMemoryException:
            print(f"duckdb {duckdb.__version__} in {limit}: out of memory")
            break
        seconds = time.monotonic() - start
        print(f"duckdb {duckdb.__version__} in {limit}: {rows:,} rows, {seconds:.1f} s, {rows / seconds:,.0f} rows/s")
    output.unlink(missing_ok=True)
