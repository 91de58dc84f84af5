"""What it costs to add a snapshot to a recording that is already long."""

import contextlib
import sqlite3
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.measure import Row, cpu_seconds, take_turns
from tests.paths import MEMACCT

FEW, MANY = 1000, 10000
MINUTE_NS = 60 * 10**9


def record(path: Path) -> list[str]:
    return [MEMACCT, "record", "--db", str(path), "--trace", "none", "--count", "1", "--keep",
            "30d"]


def make_recording(path: Path, snapshots: int) -> None:
    """Copies one real snapshot, a minute apart."""
    subprocess.run(record(path), check=True, stderr=subprocess.DEVNULL)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' "
                                   "AND name LIKE 'stored%'").fetchall():
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            changed = {"snapshot": "snapshot + n", "time_ns": f"time_ns + n * {MINUTE_NS}"}
            db.execute(f"WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies "
                       f"WHERE n < {snapshots - 1}) INSERT INTO {table} SELECT "
                       + ", ".join(changed.get(name, f'"{name}"') for name in columns)
                       + f" FROM copies, {table} ORDER BY n")
        db.execute(f"UPDATE stored_snapshots SET time_ns = time_ns - {snapshots * MINUTE_NS}")


def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.db") for name in ("few", "many")}
        make_recording(paths["few"], FEW)
        make_recording(paths["many"], MANY)
        seconds = take_turns({name: partial(cpu_seconds, record(path))
                              for name, path in paths.items()})
    return [Row(f"`record --count 1` onto {MANY:,} snapshots", f"{FEW:,}:", seconds["many"],
                seconds["few"], 1.5)]
