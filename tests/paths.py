"""Where the checkout and what was built from it are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MEMACCT_BUILD", ROOT / "build"))
MEMACCT = str(BUILD / "memacct")
WORKLOAD = str(BUILD / "workload")
PORTABLE = str(BUILD / "portable/memacct")
