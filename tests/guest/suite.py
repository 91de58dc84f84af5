"""Boots each guest once, runs the live tests in it, and reads its kernel log."""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import repeat
from pathlib import Path

from tests import tally
from tests.guest.machines import FALLBACK, MACHINES
from tests.live import containers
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


def build_folder(name: str) -> Path:
    return BUILD if MACHINES[name].arch == "x86_64" else BUILD / MACHINES[name].arch


def build_for_arm64() -> bool:
    """False if it failed. Where apt has no arm64 packages there is nothing to do: guests skip."""
    if subprocess.run([ROOT / "tests/guest/sysroot"],
                      stdout=subprocess.DEVNULL).returncode == NO_SUCH_KERNEL:
        return True
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    return not subprocess.run(["make", "-s", "guest-programs", "ARCH=arm64",
                               f"BUILD={BUILD / 'arm64'}"], cwd=ROOT, env=environment).returncode


def build_test_module(kernel: str) -> bool:
    """False if it failed. Where apt has no headers, its tests skip."""
    return subprocess.run([ROOT / "tests/guest/build-module", kernel, ROOT / "tests/live/module",
                           BUILD / f"module-{kernel}"]).returncode in (0, NO_SUCH_KERNEL)


def boot_command(name: str, only: list[str], console: str, folder: str,
                 dumps: str) -> list[str]:
    settings = [f"{key}={value}" for key, value in os.environ.items() if key.startswith("STRESS_")]
    return [str(ROOT / "tests/guest/boot"), *MACHINES[name].options.split(), "-l", console,
            "-A", MACHINES[name].arch, "-D", dumps, "--",
            "env", f"MEMACCT_BUILD={build_folder(name)}", f"MEMACCT_GUEST={name}",
            f"MEMACCT_DUMPS={dumps}", *settings,
            sys.executable, "-B", "-S", "-m", f"tests.{folder}.suite", *only]


def run_machine(name: str, only: list[str], folder: str) -> Tally | None:
    """None if this distribution does not offer the guest's kernel."""
    started = time.monotonic()
    result = None
    with tempfile.NamedTemporaryFile() as console, \
            tempfile.TemporaryDirectory(dir="/var/tmp") as dumps:
        with subprocess.Popen(boot_command(name, only, console.name, folder, dumps), cwd=ROOT,
                              text=True, errors="backslashreplace",
                              stdout=subprocess.PIPE) as guest:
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


def plan(only: list[str], chosen: list[str], folder: str) -> dict[str, list[str]]:
    """The guests that have something to run, each with the words that select its tests."""
    planned = {}
    for name in chosen or [name for name in MACHINES if name != FALLBACK]:
        sample = MACHINES[name].most if chosen else MACHINES[name].sample
        omits = () if chosen else MACHINES[name].omits
        tests = [test.id() for test in live.select(only, name, folder)
                 if (sample is None or any(word in test.id() for word in sample))
                 and not any(word in test.id() for word in omits)]
        if tests:
            planned[name] = only if sample is None and not omits else tests
    return planned


def run(only: list[str], chosen: list[str], folder: str = "live") -> Tally:
    planned = plan(only, chosen, folder)
    if any(MACHINES[name].arch == "arm64" for name in planned) and not build_for_arm64():
        print("FAIL  arm64  the cross-build failed", flush=True)
        return Tally(failed=1)
    if not all(build_test_module(name.split("-")[1]) for name in planned if "leaky" in name):
        print("FAIL  the test module did not build", flush=True)
        return Tally(failed=1)
    for name in containers.PACKAGES.keys() & planned.keys():
        containers.prepare(name)
    # A guest keeps about one core busy.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(planned, pool.map(run_machine, planned, planned.values(),
                                             repeat(folder))))

    general = [result for name, result in results.items()
               if MACHINES[name].general and MACHINES[name].arch == MACHINES[FALLBACK].arch]
    if not chosen and general and not any(general):
        results[FALLBACK] = run_machine(FALLBACK, only, folder)
    return reduce(Tally.plus, (result or Tally(skipped=1) for result in results.values()), Tally())
