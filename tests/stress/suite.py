"""Runs tests/stress/test_*.py here and in guests. In a guest it is the main module."""

import sys

from tests.guest import suite as guest
from tests.live import suite as live
from tests.stress.form import FULL, SEED
from tests.tally import Tally


def run_here(only: list[str]) -> Tally:
    # The full form hunts rare races, so there one failure counts.
    return live.run(only, "stress", second_try=not FULL)


def run(only: list[str], guests: list[str]) -> Tally:
    """Naming guests leaves the host out."""
    print(f"      stress  {'full' if FULL else 'short'} form, SEED={SEED}", flush=True)
    here = Tally() if guests else run_here(only)
    return here.plus(guest.run(only, guests, "stress"))


if __name__ == "__main__":
    result = run_here(sys.argv[1:])
    print(result)
    sys.exit(result.failed > 0)
