"""A PostgreSQL server whose connections have each read much of its shared buffers."""

import contextlib
import itertools
import os
import signal
import subprocess
from pathlib import Path
from typing import Iterator

from tests.live import kernel
from tests.live.kernel import NOBODY
from tests.live.redis import free_port
from tests.live.unpacked import unpacked

SCALE = 50  # about 750 MiB of table and index
LOOKUPS = 20000
# Prints once it has looked up rows all over the table, and then stays connected.
QUERY = (f"SELECT sum(abalance) FROM pgbench_accounts WHERE aid = ANY (ARRAY(SELECT "
         f"(random() * {SCALE * 100000})::int FROM generate_series(1, {LOOKUPS})));\n")


@contextlib.contextmanager
def with_backends(folder: Path, connections: int) -> Iterator[int]:
    """Gives the server's pid. It runs as nobody, from a copy of its package in `folder`."""
    root = folder / "root"
    os.chown(folder, NOBODY, NOBODY)
    subprocess.run(["cp", "-a", unpacked("postgresql"), root], check=True)
    tools = next(itertools.chain(*(top.glob("usr/lib/postgresql/*/bin/postgres")
                                   for top in (root, Path("/"))))).parent
    environment = {"PATH": os.defpath, "PGHOST": "127.0.0.1", "PGPORT": str(free_port()),
                   "PGUSER": "test", "PGDATABASE": "postgres",
                   "LD_LIBRARY_PATH": ":".join(map(str, root.glob("usr/lib/*-linux-gnu")))}

    def spawn(tool: str, *arguments: str) -> "subprocess.Popen[str]":
        return subprocess.Popen([tools / tool, *arguments], cwd=folder, env=environment, text=True,
                                user=NOBODY, group=NOBODY, extra_groups=[], stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def succeeds(tool: str, *arguments: str) -> bool:
        with spawn(tool, *arguments) as process:
            process.communicate()
            return process.returncode == 0

    assert succeeds("initdb", "--no-sync", "-U", "test", "data")
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(spawn(
            "postgres", "-D", "data", "-h", "127.0.0.1", "-k", "", "-N", str(connections + 10),
            "-B", "1GB", "-c", "fsync=off", "-c", "enable_seqscan=off", "-c", "autovacuum=off"))
        stack.callback(server.send_signal, signal.SIGINT)
        kernel.wait_until(lambda: succeeds("pg_isready"), "PostgreSQL to start")
        assert succeeds("pgbench", "-i", "-s", str(SCALE))
        for _ in range(connections):
            client = stack.enter_context(spawn("psql", "-Atq"))
            assert client.stdin and client.stdout
            client.stdin.write(QUERY)
            client.stdin.flush()
            assert client.stdout.readline() == "0\n"
        yield server.pid
