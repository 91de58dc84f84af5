"""Runs suites of tests, and closes with their total. `make test` builds first, then calls this."""

import argparse
import sys

from tests.tally import Tally
from tests.unit import suite as unit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=["unit"])
    parser.add_argument("--only", action="append", default=[], metavar="WORD",
                        help="keep the tests whose name holds WORD")
    options = parser.parse_args()

    total = Tally()
    if "unit" in options.suites:
        total = total.plus(unit.run(options.only))
    print(total)
    return int(total.failed > 0 or total == Tally())


if __name__ == "__main__":
    sys.exit(main())
