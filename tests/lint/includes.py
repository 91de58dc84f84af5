"""Holds the includes of user/ against includes.txt."""

import re
import sys
from pathlib import Path, PurePath

HERE = Path(__file__).resolve().parent

Rules = dict[str, set[str]]


def read_rules(text: str) -> Rules:
    rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return {folder: {folder, "base", *allowed} for folder, *allowed in rows}


def folder_of(path: PurePath, rules: Rules) -> str:
    """The innermost that has a rule, or else the top one."""
    return next((str(parent) for parent in path.parents if str(parent) in rules), path.parts[0])


def complaints(user: Path, rules: Rules) -> list[str]:
    found = []
    for source in sorted(user.glob("**/*.[ch]")):
        folder = folder_of(source.relative_to(user), rules)
        if folder not in rules:
            found.append(f"{source}: includes.txt has no line for {folder}")
            continue
        for header in re.findall(r'^#include "([^"]+/[^"]+)"', source.read_text(), re.M):
            if folder_of(PurePath(header), rules) not in rules[folder]:
                found.append(f"{source}: {folder} may not include {header}")
    return found


if __name__ == "__main__":
    problems = complaints(HERE.parent.parent / "user",
                          read_rules((HERE / "includes.txt").read_text()))
    sys.exit("\n".join(problems) or 0)
