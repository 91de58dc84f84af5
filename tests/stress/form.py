"""The short form and the full form of the stress tests, and their seed."""

import os
import random
import unittest
from typing import Callable

from tests.live.places import Test, runs_on

FULL = bool(os.environ.get("STRESS_FULL"))
SEED = os.environ.get("STRESS_SEED") or "1"


def full_only(test: Test) -> Test:
    """Goes above any other decorator that names places."""
    return test if FULL else runs_on()(test)


def short_form_on(*places: str) -> Callable[[Test], Test]:
    """The short form runs the test only there, and the full form wherever its class says."""
    return (lambda test: test) if FULL else runs_on(*places)


def dice(test: unittest.TestCase) -> random.Random:
    """The same for a test and a seed, whichever other tests run."""
    return random.Random(f"{SEED} {test.id()}")
