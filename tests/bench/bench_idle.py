"""A report on an idle machine, beside the program that MEMACCT_PEER names: another build."""

import os
from functools import partial

from tests.bench.measure import Row, cpu_seconds, take_turns
from tests.paths import MEMACCT


def rows() -> list[Row]:
    peer = os.environ.get("MEMACCT_PEER", "smemstat")
    seconds = take_turns({"ours": partial(cpu_seconds, [MEMACCT]),
                          "theirs": partial(cpu_seconds, [peer])})
    return [Row("Whole run, an idle machine", os.path.basename(peer), seconds["ours"],
                seconds["theirs"])]
