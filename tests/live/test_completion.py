"""The completion scripts and the manual, held against the program's own options."""

import functools
import os
import re
import subprocess

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.places import host_only
from tests.paths import BUILD, ROOT

CASES_AT_ONCE = 50
COMMON = {"--debug", "--help", "--version"}
CHOSEN = ("--by", "--sort", "--format", "--table", "--trace", "--kind", "--method")


@functools.cache
def options_in_help(command):
    return re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", memacct.output(command, "--help"), re.M)


def offered(*words):
    lines = memacct.output("__complete", *words).splitlines()[1:]
    return [line.partition("\t")[0] for line in lines]


@host_only
class Shells(LiveTest):
    def cases(self):
        """What is typed before Tab, and the line that results."""
        yield from ((name[:-1], name) for name in memacct.commands())
        for command in memacct.commands():
            for option in options_in_help(command):
                # A whole option would stay as it is even if it were not offered.
                if sum(other.startswith(option[:-1]) for other in options_in_help(command)) == 1:
                    yield f"{command} {option[:-1]}", f"{command} {option}"
        yield from (("--format pro", "--format prometheus"),
                    ("--format=js", "--format=json"),
                    ("why --format pro", "why --format pro"),
                    ("leaks --format p", "leaks --format pprof"),
                    ("doctor --pi", "doctor --pi"),
                    ("--sort wei", "--sort weighted"),
                    ("--by cgroup --sort work", "--by cgroup --sort working_set"),
                    ("watch --trace faults,sl", "watch --trace faults,slab"),
                    ("why kernel.pip", "why kernel.pipes"),
                    ("leaks --cache dentr", "leaks --cache dentry"),
                    ("history nig", "history night.db"),
                    ("--from nig", "--from night.db"),
                    ("-o nig", "-o night.db"),
                    ("record --dir ni", "record --dir nine/"),
                    ("leaks -- setpri", "leaks -- setpriv"))

    def assert_completes(self, shell, setup):
        folder = self.scratch()
        (folder / "night.db").touch()
        (folder / "nine").mkdir()
        cases = list(self.cases())
        # `script` reads no output while it types, so it must not fill the terminal's queue.
        for first in range(0, len(cases), CASES_AT_ONCE):
            # Ctrl-A goes to the start of the line, which then prints itself.
            keys = "".join(f"memacct {typed}\t\x01echo >>lines \n"
                           for typed, _ in cases[first:first + CASES_AT_ONCE])
            subprocess.run(["script", "-qec", shell, "/dev/null"],
                           input=f"{setup}\n{keys}exit\n".encode(), cwd=folder, check=True,
                           env={"PATH": f"{BUILD}:{os.defpath}", "HOME": str(folder),
                                "TERM": "vt100"}, stdout=subprocess.DEVNULL, timeout=120)
        self.assertEqual([line.rstrip("/") for line in (folder / "lines").read_text().splitlines()],
                         [f"memacct {line}".rstrip("/") for _, line in cases])

    def test_bash(self):
        self.assert_completes("bash --norc -i",
                              f"source {ROOT}/user/packaging/completion.bash")

    def test_zsh(self):
        self.assert_completes("zsh -f -i", (
            f"cp {ROOT}/user/packaging/completion.zsh _memacct; fpath=($PWD $fpath); bindkey -e; "
            "autoload compinit; compinit -u -D; zstyle ':completion:*' insert-tab false"))

    def test_every_word_that_is_offered_is_accepted(self):
        for command in memacct.commands():
            options = options_in_help(command)
            self.assertEqual(offered(command, "--"), options)
            for option in set(CHOSEN) & set(options):
                words = offered(command, option, "")
                self.assertTrue(words, (command, option))
                memacct.output(command, *(f"{option}={word}" for word in words), "--version")


@host_only
class Manual(LiveTest):
    def section(self, name):
        text = (ROOT / "docs/memacct.8.scd").read_text()
        return text.partition(f"\n# {name}\n")[2].partition("\n# ")[0]

    def test_each_command_has_its_options_and_formats(self):
        entries = dict(re.findall(r"^\*(\w+)\*.*\n((?:\t.*\n|\n)+)",
                                  self.section("COMMANDS"), re.M))
        self.assertEqual(list(entries), memacct.commands())
        for command, entry in entries.items():
            options, _, formats = entry.partition("Options:")[2].partition("Formats:")
            self.assertEqual(re.findall(r"--[\w-]+", options),
                             [name for name in options_in_help(command) if name not in COMMON])
            self.assertEqual(re.findall(r"\w+", formats),
                             offered(command, "--format", "") if "--format" in options else [])

    def test_every_option_word_and_column_is_explained(self):
        entries = dict(re.findall(r"^(?:\*-\w\*, )?\*(--[\w-]+)\*.*\n((?:\t.*\n)+)",
                                  self.section("OPTIONS"), re.M))
        taken = {(command, option) for command in memacct.commands()
                 for option in options_in_help(command)}
        self.assertEqual(set(entries), {option for _, option in taken})
        for command, option in taken:
            if option in CHOSEN and option not in ("--sort", "--format"):
                for word in offered(command, option, ""):
                    self.assertIn(f"*{word}*", entries[option], (command, option))
        headings = "".join(re.findall(r"^\*\w+\*(?:, \*\w+\*)*$", self.section("COLUMNS"), re.M))
        self.assertEqual(re.findall(r"\w+", headings), offered("--sort", ""))
