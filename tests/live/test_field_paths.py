"""Every field and constant that the code names is in this kernel's BTF, or is known not to be."""

import os
import re
import subprocess
from pathlib import Path

from tests.live.case import LiveTest
from tests.live.kernel import absent
from tests.live.places import IN_GUEST
from tests.paths import ROOT

ALTERNATIVE = r"(?:\w+:)?\w*(?:\.\w+)*"
LITERAL = re.compile(rf'"({ALTERNATIVE}(?:\|{ALTERNATIVE})*)"')
WHOLE_TYPE = re.compile(r'\b(?:field_bytes|has_field)\([^,]+,\s*"([\w:|]+)"')
READS_THE_KERNEL = re.compile(r"/account/|/dump/(?!pages)|/calibrate|/roots|/window_load"
                              r"|/locate_|/arch_")
OTHER_ARCHITECTURE = "arm64" if os.uname().machine == "x86_64" else "x86"


def named_paths():
    paths = set()
    for source in ROOT.glob("user/**/*.[ch]"):
        if READS_THE_KERNEL.search(str(source)) and OTHER_ARCHITECTURE not in source.name:
            text = re.sub(r"/\*.*?\*/", "", source.read_text(), flags=re.S)
            paths |= {path for path in LITERAL.findall(text) if "." in path}
            paths |= set(WHOLE_TYPE.findall(text))
    return {path for path in paths if not path.endswith((".h", "_"))}


def version_of(text):
    return tuple(map(int, re.match(r"(\d+)\.(\d+)", text).groups()))


def optional_paths():
    """Whether this kernel may lack each path of optional_paths.txt."""
    here, optional = version_of(os.uname().release), {}
    for line in (ROOT / "tests/live/optional_paths.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            path, first, last = line.split()
            optional[path] = first == last == "-" or (
                first != "-" and here < version_of(first)) or (
                last != "-" and here > version_of(last))
    return optional


def modules_of(path):
    return set(re.findall(r"(\w+):", path))


class FieldPaths(LiveTest):
    def test_every_path_is_in_btf_or_listed_as_optional(self):
        paths, optional = named_paths(), optional_paths()
        self.assertGreater(len(paths), 300)
        modules = set().union(*map(modules_of, paths))
        if IN_GUEST:
            for module in modules - {folder.name for folder in Path("/sys/module").iterdir()}:
                subprocess.run(["modprobe", "-q", module])
                self.addCleanup(subprocess.run, ["modprobe", "-qr", module])
        # Code that is neither built in nor loaded has no types to check.
        lacking = {module for module in modules if not Path("/sys/kernel/btf", module).exists()
                   and all(absent([path]) for path in paths if module in modules_of(path))}
        self.assertEqual(sorted(path for path in absent(paths)
                                if not optional.get(path) and not modules_of(path) & lacking), [])

    def test_a_renamed_field_is_noticed(self):
        self.assertEqual(absent(["page.flags", "page.flag", "page.flag|page.mapping"]),
                         {"page.flag"})

    def test_no_optional_path_is_out_of_use(self):
        sources = "".join(source.read_text() for source in ROOT.glob("user/**/*.[ch]"))
        self.assertEqual([path for path in optional_paths() if f'"{path}"' not in sources], [])
