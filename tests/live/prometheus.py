"""Finds prometheus and promtool."""

import shutil

from tests.live.unpacked import unpacked


def program(name: str) -> str:
    """The path of "prometheus" or "promtool"; skips the test if there is none to be had."""
    if found := shutil.which(name):
        return found
    path = unpacked("prometheus") / "usr/bin" / name
    return str(path if path.exists() else unpacked(name) / "usr/bin" / name)
