"""Runs tests/stress/test_*.py here and in guests. In a guest it is the main module."""

import sys

from tests.guest import suite as guest
from tests.live import suite as live
from tests.stress.form import FULL, SEED
from tests.tally import Tally


def run(only: list[str], guests: list[str]) -> Tally:
    """Naming guests leaves the host out."""
    print(f"      stress  {'full' if FULL else 'short'} form, SEED={SEED}", flush=True)
    here = Tally() if guests else live.run(only, "stress")
    return here.plus(guest.run(only, guests, "stress"))


if __name__ == "__main__":
    result = live.run(sys.argv[1:], "stress")
    print(result)
    sys.exit(result.failed > 0)
