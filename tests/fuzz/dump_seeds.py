"""Writes seeds/dump/: a made-up x86-64 kernel that fits a fuzzer's input. Run it from the top.

Its types are made of the field paths that user/kernel/dump names, with a word for each field.
"""

import re
import struct
from pathlib import Path
from typing import Any

Tree = dict[str, Any]  # members by name, each a tree again

PAGE, PAGES = 4096, 10
DIRECT, IMAGE = 0xffff888000000000, 0xffffffff80000000
PRESENT, HUGE = 1, 0x80
INT, ARRAY, STRUCT, ENUM = 1, 3, 4, 6
SOURCES = [*Path("user/kernel/dump").glob("*.c"), Path("user/account/decode/modules.c"),
           Path("user/account/decode/containers.c")]
WORDS = {"vm_stat": 4, "_watermark": 4, "comm": 2, "tasks": 2, "thread_head": 2, "thread_node": 2,
         "children": 2, "sibling": 2, "list": 2, "state": 2, "state_prev": 2, "state_pending": 2}


class Types:
    def __init__(self) -> None:
        self.structs: Tree = {}
        self.enums: Tree = {}
        self.offsets: dict[str, int] = {}
        self.strings, self.data, self.count = b"\0", b"", 0
        text = "".join(source.read_text() for source in sorted(SOURCES) if source.stem != "pages")
        for path in [*re.findall(r'[":|]([a-z]\w*(?:\.\w+)+)(?<!\.h)"', text), "page.flags"]:
            name, *members = path.split(".")
            tree = (self.enums if members[0].isupper() else self.structs).setdefault(name, {})
            for member in members:
                tree = tree.setdefault(member, {})
        self.structs["pglist_data"]["node_zones"] = self.structs["zone"]
        self.word = self.add("word", INT, 0, 8, struct.pack("<I", 64))
        self.sizes = {name: self.add_struct(name, name, tree)[1]
                      for name, tree in self.structs.items()}
        for name, items in self.enums.items():
            self.add(name, ENUM, len(items), 4, b"".join(
                struct.pack("<2I", self.name(item), index % 2) for index, item in enumerate(items)))

    def name(self, text: str) -> int:
        if text.encode() + b"\0" not in self.strings:
            self.strings += text.encode() + b"\0"
        return self.strings.index(text.encode() + b"\0")

    def add(self, name: str, kind: int, length: int, size: int, rest: bytes) -> int:
        self.data += struct.pack("<3I", self.name(name), kind << 24 | length, size) + rest
        self.count += 1
        return self.count

    def add_struct(self, name: str, path: str, tree: Tree, start: int = 0) -> tuple[int, int]:
        members, size = b"", 0
        for member, below in tree.items():
            self.offsets[f"{path}.{member}"] = start + size
            kind, length = self.word, 8 * WORDS.get(member, 1)
            if below:
                kind, length = self.add_struct("", f"{path}.{member}", below, start + size)
            elif length > 8:
                kind = self.add("", ARRAY, 0, 0, struct.pack("<3I", kind, kind, length // 8))
            members += struct.pack("<3I", self.name(member), kind, 8 * size)
            size += length
        return self.add(name, STRUCT, len(tree), size, members), size

    def btf(self) -> bytes:
        return struct.pack("<HBB5I", 0xeb9f, 1, 0, 24, 0, len(self.data), len(self.data),
                           len(self.strings)) + self.data + self.strings


class Kernel:
    def __init__(self) -> None:
        self.types, self.symbols = Types(), {"_stext": DIRECT}
        self.memory = bytearray(2 * PAGE)  # the root table, and one that maps a GiB
        self.set(DIRECT + (DIRECT >> 39) % 512 * 8, PAGE | PRESENT)
        self.set(DIRECT + PAGE, HUGE | PRESENT)

    def set(self, address: int, value: int) -> None:
        struct.pack_into("<Q", self.memory, address - DIRECT, value)

    def put(self, data: bytes, symbol: str = "") -> int:
        address = DIRECT + len(self.memory)
        self.memory += data + bytes(8 - len(data) % 8)
        if symbol:
            self.symbols[symbol] = address
        return address

    def word(self, value: int, symbol: str = "") -> int:
        return self.put(struct.pack("<Q", value), symbol)

    def at(self, address: int, path: str) -> int:
        return address + self.types.offsets[path]

    def new(self, kind: str, symbol: str = "", /, **fields: int) -> int:
        """Two underscores in the name of a field stand for a dot."""
        address = self.put(bytes(self.types.sizes[kind]), symbol)
        for field, value in fields.items():
            self.set(self.at(address, f"{kind}.{field.replace('__', '.')}"), value)
        return address

    def ring(self, *nodes: int) -> None:
        for node, after in zip(nodes, nodes[1:] + nodes[:1]):
            self.set(node, after)

    def add_ram(self) -> int:
        node = self.new("pglist_data", node_zones__present_pages=PAGES,
                        node_zones__spanned_pages=PAGES, node_zones__managed_pages=PAGES)
        self.set(self.at(node, "pglist_data.node_zones.zone_pgdat"), node)
        self.word(node, "node_data")
        self.word(1, "nr_node_ids")
        self.word(1, "__cpu_possible_mask")
        self.new("resource", "iomem_resource", child=self.new(
            "resource", end=PAGES * PAGE - 1, name=self.put(b"System RAM")))
        return self.word(self.new("mem_section", section_mem_map=DIRECT | 4))

    def add_objects(self) -> int:
        task = self.new("task_struct", pid=1, tgid=1, signal=self.new("signal_struct"))
        signal = struct.unpack_from("<Q", self.memory, self.at(task, "task_struct.signal") - DIRECT)
        self.set(self.at(task, "task_struct.group_leader"), task)
        self.ring(self.at(self.new("task_struct", "init_task"), "task_struct.tasks"),
                  self.at(task, "task_struct.tasks"))
        self.ring(self.at(signal[0], "signal_struct.thread_head"),
                  self.at(task, "task_struct.thread_node"))
        root = self.new("cgroup_subsys_state", "root_mem_cgroup", flags=2)
        child = self.new("cgroup_subsys_state", flags=2, parent=root, cgroup=self.new(
            "cgroup", kn=self.new("kernfs_node", name=self.put(b"child"))))
        self.ring(self.at(root, "cgroup_subsys_state.children"),
                  self.at(child, "cgroup_subsys_state.sibling"))
        lists: list[tuple[str, str, dict[str, int]]] = [
            ("modules", "module", {}), ("vmap_area_list", "vmap_area", {}),
            ("slab_caches", "kmem_cache", {"oo": 8, "size": 512})]
        for head, kind, fields in lists:
            self.ring(self.word(0, head), self.at(self.new(kind, **fields), f"{kind}.list"))
        panic = b"Kernel panic - not syncing: Out of memory"
        return self.word(self.new(
            "printk_ringbuffer", text_data_ring__size_bits=7,
            text_data_ring__data=self.put(bytes(8) + panic),
            desc_ring__descs=self.new("prb_desc", text_blk_lpos__next=64),
            desc_ring__infos=self.new("printk_info", text_len=len(panic))))

    def add_symbols(self) -> dict[str, int]:
        """Each letter is its own token."""
        self.put(self.types.btf(), "__start_BTF")
        ordered = sorted(self.symbols, key=self.symbols.__getitem__)
        tables = {
            "num_syms": struct.pack("<I", len(ordered)),
            "relative_base": struct.pack("<Q", DIRECT),
            "offsets": b"".join(struct.pack("<I", self.symbols[name] - DIRECT) for name in ordered),
            "names": b"".join(bytes([len(name) + 1]) + b"D" + name.encode() for name in ordered),
            "token_index": struct.pack("<256H", *range(0, 512, 2)),
            "token_table": struct.pack("<256H", *range(256))}
        return {f"kallsyms_{name}": self.put(data) for name, data in tables.items()}

    def elf(self) -> bytes:
        symbols = {"_stext": DIRECT, "init_top_pgt": IMAGE, "mem_section": self.add_ram(),
                   "prb": self.add_objects(), **self.add_symbols()}
        info = (f"OSRELEASE=6.1.0\nPAGESIZE={PAGE}\nNUMBER(phys_base)=0\nCRASHTIME=1\n"
                "NUMBER(SECTION_SIZE_BITS)=27\n"
                + "".join(f"SYMBOL({name})={at:x}\n" for name, at in symbols.items())).encode()
        note = struct.pack("<3I", 11, len(info), 0) + b"VMCOREINFO\0\0" + info
        note += bytes(-len(info) % 4)
        assert len(self.memory) <= (PAGES - 2) * PAGE
        header = (b"\x7fELF\2\1\1" + bytes(9)
                  + struct.pack("<2HI3QI6H", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
                  + struct.pack("<2I6Q", 4, 0, 176, 0, 0, len(note), len(note), 0)
                  + struct.pack("<2I6Q", 1, 7, PAGE, 0, 0, PAGES * PAGE, PAGES * PAGE, 0))
        return (header + note).ljust(PAGE, b"\0") + self.memory.ljust(PAGES * PAGE, b"\0")


def flatten(data: bytes) -> bytes:
    records = b"".join(struct.pack(">2Q", at, PAGE) + data[at:at + PAGE]
                       for at in reversed(range(0, len(data), PAGE)))
    return b"makedumpfile".ljust(16, b"\0") + struct.pack(">2Q", 1, 1).ljust(PAGE - 16, b"\0") \
        + records + b"\xff" * 16


if __name__ == "__main__":
    dump = Kernel().elf()
    Path("tests/fuzz/seeds/dump/elf").write_bytes(dump)
    Path("tests/fuzz/seeds/dump/flattened").write_bytes(flatten(dump))
