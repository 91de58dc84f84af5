"""Boots each guest once, runs the live tests in it, and reads its kernel log."""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from pathlib import Path

from tests import tally
from tests.guest.machines import FALLBACK, MACHINES
from tests.live import suite as live
from tests.paths import BUILD, ROOT
from tests.tally import Tally

NO_SUCH_KERNEL = 77

# A test that provokes an OOM kill names its victim "oom-victim".
KERNEL_TROUBLE = re.compile(r"WARNING:|BUG:|Oops|general protection fault|Kernel panic"
                            r"|page allocation failure|Killed process \d+ \((?!oom-victim\))")


def kernel_trouble(console: str) -> str:
    """The log from its first sign of trouble on, or nothing."""
    lines = console.splitlines()
    for index, line in enumerate(lines):
        if KERNEL_TROUBLE.search(line):
            return "\n".join(lines[index:index + 60])
    return ""


def boot_command(name: str, only: list[str], console: str) -> list[str]:
    return [str(ROOT / "tests/guest/boot"), *MACHINES[name].options.split(), "-l", console, "--",
            "env", f"MEMACCT_BUILD={BUILD}", f"MEMACCT_GUEST={name}",
            sys.executable, "-B", "-S", "-m", "tests.live.suite", *only]


def run_machine(name: str, only: list[str]) -> Tally | None:
    """None if this distribution does not offer the guest's kernel."""
    started = time.monotonic()
    result = None
    with tempfile.NamedTemporaryFile() as console:
        with subprocess.Popen(boot_command(name, only, console.name), cwd=ROOT, text=True,
                              errors="backslashreplace", stdout=subprocess.PIPE) as guest:
            for line in guest.stdout or ():
                if closing := tally.parse(line):
                    result = closing
                else:
                    print(line, end="", flush=True)
        trouble = kernel_trouble(Path(console.name).read_text(errors="backslashreplace"))

    if guest.returncode == NO_SUCH_KERNEL:
        print(f"skip  {name}  this machine cannot get or run the guest's kernel", flush=True)
        return None
    if result is None or (guest.returncode and not result.failed):
        print(f"FAIL  {name}  the guest ended with status {guest.returncode}", flush=True)
        result = Tally(failed=1)
    if trouble:
        print(f"FAIL  {name}  the kernel logged:\n{trouble}", flush=True)
        result = result.plus(Tally(failed=1))
    print(f"      {name}  took {time.monotonic() - started:.0f} s", flush=True)
    return result


def run(only: list[str], chosen: list[str]) -> Tally:
    names = [name for name in chosen or MACHINES
             if (chosen or name != FALLBACK) and live.select(only, name)]
    # A guest keeps about one core busy.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(names, pool.map(lambda name: run_machine(name, only), names)))

    general = [result for name, result in results.items() if MACHINES[name].general]
    if not chosen and general and not any(general):
        results[FALLBACK] = run_machine(FALLBACK, only)
    return reduce(Tally.plus, (result or Tally(skipped=1) for result in results.values()), Tally())
