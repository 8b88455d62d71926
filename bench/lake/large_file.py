"""Compacts, with a 256 MB heap, a table that pyiceberg wrote: one row group larger than the heap, nested columns, and
some rows of a megabyte. The first run is stopped with SIGTERM and must leave nothing. Needs what check.py needs."""

import random
import subprocess
import tempfile
import time
from pathlib import Path

import pyarrow
import pyarrow.parquet
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import IdentityTransform

from check import java

ROW_COUNT = 500_000


def make_rows():
    chance = random.Random(1)
    ids = chance.sample(range(ROW_COUNT), ROW_COUNT)
    return pyarrow.table(
        {
            "id": ids,
            # The large rows lie far apart in the input, and side by side in the output.
            "payload": [chance.randbytes(1 << 20 if id < 200 else 600) for id in ids],
            "tags": [None if id % 7 == 0 else [f"tag {id % 11}"] * (id % 3) for id in ids],
            "place": [{"city": None if id % 5 == 0 else f"città {id % 100}", "height": id / 8} for id in ids],
        }
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        catalog = SqlCatalog("other", uri=f"sqlite:///{name}/catalog.db", warehouse=f"file://{name}/warehouse")
        catalog.create_namespace("big")
        rows = make_rows()
        table = catalog.create_table("big.rows", rows.schema, properties={"write.target-file-size-bytes": str(4 << 30)})
        table.append(rows)
        with table.update_sort_order() as order:
            order.asc("id", IdentityTransform())
        (written,) = directory.rglob("*.parquet")
        assert pyarrow.parquet.ParquetFile(written).num_row_groups == 1 and written.stat().st_size > 256 << 20

        command = java("Compact", "big.rows", "--catalog=other", f"-c=uri=jdbc:sqlite:{name}/catalog.db")
        command += ["--spill-dir", f"{name}/spill"]
        stopped = subprocess.Popen(command)
        while len(list(directory.rglob("*.parquet"))) == 1:
            assert stopped.poll() is None
            time.sleep(0.02)
        stopped.terminate()
        stopped.wait()
        assert list(directory.rglob("*.parquet")) == [written] and not list((directory / "spill").iterdir())

        subprocess.run(command, check=True)
        found = catalog.load_table("big.rows").scan().to_arrow().cast(rows.schema)
        assert found.sort_by("id").equals(rows.sort_by("id"))
        for file in set(directory.rglob("*.parquet")) - {written}:
            ids = pyarrow.parquet.read_table(file, columns=["id"])["id"].to_pylist()
            assert ids == list(range(ids[0], ids[0] + len(ids))), f"{file} is not sorted"
        print("passed")


if __name__ == "__main__":
    main()
