"""The distribution's Redis, on loopback."""

import contextlib
import socket
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from tests.live import kernel
from tests.live.unpacked import unpacked


class Server(NamedTuple):
    pid: int
    port: int


def program(name: str) -> list[str]:
    """The words that run one of its programs."""
    root = unpacked("redis-server")
    path = root / "usr/bin" / name
    return ["env", "LD_LIBRARY_PATH=" + ":".join(map(str, root.glob("usr/lib/*-linux-gnu"))),
            str(path if path.exists() else Path("/usr/bin", name))]


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def redis(folder: Path, under: Sequence[str] = ()) -> Iterator[Server]:
    """`under` is a command that runs it. It must exec it for the pid to be the server's."""
    port = free_port()
    *environment, server = program("redis-server")
    with subprocess.Popen([*environment, *under, server, "--bind", "127.0.0.1", "--port", str(port),
                           "--save", ""], cwd=folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            kernel.wait_until(lambda: is_listening(port), "Redis to listen")
            yield Server(process.pid, port)
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(b"SHUTDOWN NOSAVE\r\n")
            process.wait()
        finally:
            process.kill()
