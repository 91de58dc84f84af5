"""Runs suites of tests, and closes with their total. `make test` builds first, then calls this."""

import argparse
import sys

from tests.guest import suite as guest
from tests.guest.machines import MACHINES
from tests.live import suite as live
from tests.stress import suite as stress
from tests.tally import Tally
from tests.unit import suite as unit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+",
                        choices=["unit", "live", "guest", "stress", "cluster"])
    parser.add_argument("--only", action="append", default=[], metavar="WORD",
                        help="keep the tests whose name holds WORD")
    parser.add_argument("--guest", action="append", default=[], choices=MACHINES)
    options = parser.parse_args()

    # One suite after another: the live tests need a quiet machine.
    total = Tally()
    if "unit" in options.suites:
        total = total.plus(unit.run(options.only))
    if "live" in options.suites:
        total = total.plus(live.run(options.only))
    if "guest" in options.suites:
        total = total.plus(guest.run(options.only, options.guest))
    if "stress" in options.suites:
        total = total.plus(stress.run(options.only, options.guest))
    if "cluster" in options.suites:
        total = total.plus(live.run(options.only, "cluster"))
    print(total)
    return int(total.failed > 0 or total == Tally())


if __name__ == "__main__":
    sys.exit(main())
