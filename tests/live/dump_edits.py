"""Changes copies of x86-64 dumps into others that people could bring."""

import itertools
import os
import re
import struct
from collections.abc import Callable
from pathlib import Path

from tests.live.kernel import MIB, PAGE

PT_LOAD = 1
PROGRAM_HEADER = struct.Struct("<2I6Q")
TABLE_OFFSET_AT, TABLE_COUNT_AT = 32, 56  # e_phoff and e_phnum
KDUMP_BLOCKS_AT = 428


class Image:
    """An ELF dump, and the kernel's image in it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            start = file.read(4 * PAGE)
            file.seek(struct.unpack_from("<Q", start, TABLE_OFFSET_AT)[0])
            self.headers = list(PROGRAM_HEADER.iter_unpack(file.read(
                struct.unpack_from("<H", start, TABLE_COUNT_AT)[0] * PROGRAM_HEADER.size)))
        self.segments: list[tuple[int, int, int]] = [
            (at, physical, length) for kind, _, at, _, physical, length, _, _ in self.headers
            if kind == PT_LOAD]
        self.note = dict(re.findall(r"(\w+\(\w+\))=(\S+)", start.decode("latin-1")))

    def offset_of(self, symbol: str) -> int:
        physical = (int(self.note[f"SYMBOL({symbol})"], 16) - 0xffffffff80000000
                    + int(self.note["NUMBER(phys_base)"]))
        return next(at + physical - start for at, start, length in self.segments
                    if start <= physical < start + length)

    def rename_symbol(self, wanted: str) -> None:
        with self.path.open("r+b", buffering=0) as file:
            def read(symbol: str, size: int) -> bytes:
                return os.pread(file.fileno(), size, self.offset_of(symbol))
            tokens = read("kallsyms_token_table", PAGE).split(b"\0")[:256]
            names, at = read("kallsyms_names", 8 * MIB), 0
            while b"".join(tokens[code] for code in names[at + 1:at + 1 + names[at]])[1:] \
                    != wanted.encode():
                at += 1 + names[at]
            os.pwrite(file.fileno(), b"Q", self.offset_of("kallsyms_names") + at + names[at])

    def leave_out(self, is_left_out: Callable[[int, bytes], bool]) -> int:
        """Asks of each PFN and its page, and returns how many were left out.

        `makedumpfile -E` makes such holes only of 256 pages or more, so whether a given page falls
        into one is chance. Here every page does.
        """
        headers, total = [header for header in self.headers if header[0] != PT_LOAD], 0
        with self.path.open("r+b", buffering=0) as file:
            for kind, flags, at, virtual, physical, stored, size, _ in self.headers:
                if kind != PT_LOAD:
                    continue
                gone = [done >= stored or is_left_out((physical + done) // PAGE,
                                                      os.pread(file.fileno(), PAGE, at + done))
                        for done in range(0, size, PAGE)]
                total += sum(gone[:stored // PAGE])
                starts = [0, *(page for page in range(1, len(gone)) if gone[page - 1] > gone[page])]
                for first, end in itertools.pairwise([*starts, len(gone)]):
                    done = first * PAGE
                    headers.append((kind, flags, at + done, virtual + done, physical + done,
                                    min(gone[first:end].count(False) * PAGE, size - done),
                                    min(end * PAGE, size) - done, 0))
            table = -(-file.seek(0, os.SEEK_END) // PAGE) * PAGE
            for data, at in ((b"".join(PROGRAM_HEADER.pack(*header) for header in headers), table),
                             (struct.pack("<Q", table), TABLE_OFFSET_AT),
                             (struct.pack("<H", len(headers)), TABLE_COUNT_AT)):
                os.pwrite(file.fileno(), data, at)
        return total


def left_out_of(kdump: Path) -> Callable[[int, bytes], bool]:
    """For Image.leave_out: by the second bitmap of a compressed dump."""
    with kdump.open("rb") as file:
        block, sub_header, bitmaps = struct.unpack_from("<3I", file.read(PAGE), KDUMP_BLOCKS_AT)
        file.seek((1 + sub_header) * block + bitmaps * block // 2)
        kept = file.read(bitmaps * block // 2)
    return lambda pfn, _: not kept[pfn // 8] >> pfn % 8 & 1
