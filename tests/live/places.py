"""Where a test runs. Without a decorator: on the host and in every general guest."""

import os
from typing import Callable, TypeVar

from tests.guest.machines import MACHINES

HOST = "host"
HERE = os.environ.get("MEMACCT_GUEST", HOST)
IN_GUEST = HERE != HOST
GENERAL_GUESTS = tuple(name for name, machine in MACHINES.items() if machine.general)
TRACING_GUESTS = tuple(name for name in GENERAL_GUESTS if name != "5.10")
EVERYWHERE = (HOST, *GENERAL_GUESTS)

Test = TypeVar("Test")


def runs_on(*places: str) -> Callable[[Test], Test]:
    """Decorates a test or its class with HOST or names from tests/guest/machines.py."""
    if unknown := set(places) - {HOST, *MACHINES}:
        raise ValueError(f"no such guest: {unknown}")

    def mark(test: Test) -> Test:
        setattr(test, "places", places)
        return test
    return mark


def guest_only(test: Test) -> Test:
    """For a test that changes the whole machine."""
    return runs_on(*GENERAL_GUESTS)(test)


def host_only(test: Test) -> Test:
    """For a test that does not depend on the kernel's version."""
    return runs_on(HOST)(test)
