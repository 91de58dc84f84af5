"""Finds prometheus and promtool, and asks them and the recorder."""

import contextlib
import http.client
import shutil

from tests.live.unpacked import unpacked


def program(name: str) -> str:
    """The path of "prometheus" or "promtool"; skips the test if there is none to be had."""
    if found := shutil.which(name):
        return found
    path = unpacked("prometheus") / "usr/bin" / name
    return str(path if path.exists() else unpacked(name) / "usr/bin" / name)


def get(port: int, path: str, address: str = "127.0.0.1") -> str:
    """The body; empty until the server is ready."""
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=30)) as connection:
        try:
            connection.request("GET", path)
        except OSError:
            return ""
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else ""
