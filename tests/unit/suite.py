"""Runs the cmocka programs, and shows the output of those that fail."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from pathlib import Path

from tests.paths import BUILD, ROOT
from tests.tally import Tally

TIME_LIMIT_SECONDS = 120
BUILDS = ("sanitized", "sanitized-arm64", "sanitized-threads")


def run_program(source: Path, build: str) -> Tally:
    program = BUILD / build / source.with_suffix("")
    label = build.replace("sanitized", "unit")
    command = ["timeout", str(TIME_LIMIT_SECONDS), str(program)]
    if build == "sanitized-threads":
        # Older releases of ThreadSanitizer cannot cope with all of the kernel's random layouts.
        command = ["setarch", "--addr-no-randomize", *command]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="backslashreplace")
    started = len(re.findall(r"\[ RUN +\]", done.stdout))
    passed = len(re.findall(r"\[ +OK \]", done.stdout))
    skipped = sum(map(int, re.findall(r"\[ +SKIPPED \] (?:\S+: )?(\d+) test", done.stdout)))
    # A sanitizer can fail a program whose tests all passed.
    failed = max(started - passed - skipped, int(done.returncode != 0 or not started))
    if failed:
        print(f"{done.stdout}FAIL  {label}  {source} (status {done.returncode})", flush=True)
    else:
        print(f"ok    {label}  {source} ({passed} tests)", flush=True)
    return Tally(passed, failed, skipped)


def run(only: list[str]) -> Tally:
    sources = [path.relative_to(ROOT) for path in sorted(ROOT.glob("tests/unit/**/test_*.c"))]
    chosen = [path for path in sources if not only or any(word in str(path) for word in only)]
    jobs = [(path, build) for build in BUILDS for path in chosen
            if build == BUILDS[0] or (BUILD / build / path.with_suffix("")).exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return reduce(Tally.plus, pool.map(lambda job: run_program(*job), jobs), Tally())
