"""The distribution's servers. Installing one would start it as a service, so they are unpacked."""

import contextlib
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memacct-packages"
DOWNLOAD_SECONDS = 300


def unpack(package: str, folder: Path) -> None:
    def run(*command: str | Path) -> str:
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True,
                              timeout=DOWNLOAD_SECONDS).stdout

    plan = run("apt-get", "--simulate", "--no-install-recommends", "install", package)
    run("apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download",
        *{package, *re.findall(r"^Inst (\S+)", plan, re.M)})
    for archive in folder.glob("*.deb"):
        run("dpkg", "-x", archive, "root")


def unpacked(package: str) -> Path:
    """A root that has the package and what this machine lacks for it; skips if it cannot be had."""
    root = CACHE / package
    if root.is_dir():
        return root
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        try:
            unpack(package, Path(folder))
        except (OSError, subprocess.SubprocessError) as error:
            reason = getattr(error, "stderr", None) or error
            raise unittest.SkipTest(f"{package} cannot be fetched: {reason}") from error
        with contextlib.suppress(OSError):  # another run may have got there first
            Path(folder, "root").rename(root)
    return root
