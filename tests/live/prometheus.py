"""Finds prometheus and promtool. Installing their package would start a service, so it is not."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memacct-prometheus"
DOWNLOAD_SECONDS = 120


@functools.cache
def fetch() -> str:
    """Unpacks the distribution's package into the cache. Returns what went wrong, if anything."""
    CACHE.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE.parent) as folder:
        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True,
                           timeout=DOWNLOAD_SECONDS)

        def unpack(package: str) -> None:
            run("apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", package)
            run("dpkg", "-x", next(Path(folder).glob(f"{package}_*.deb")), ".")

        try:
            unpack("prometheus")
            if not Path(folder, "usr/bin/promtool").exists():
                unpack("promtool")
        except subprocess.CalledProcessError as error:
            return str(error.stderr).strip()
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        with contextlib.suppress(OSError):  # another run may have got there first
            Path(folder, "usr/bin").rename(CACHE)
    return ""


def program(name: str) -> str:
    """The path of "prometheus" or "promtool"; skips the test if there is none to be had."""
    if found := shutil.which(name):
        return found
    if not CACHE.is_dir() and (problem := fetch()):
        raise unittest.SkipTest(f"{name} is not on PATH, and cannot be fetched: {problem}")
    return str(CACHE / name)
