"""Socket queues, rings and page pools, each set up before memacct starts."""

import os
import re
from pathlib import Path

from tests.live import kernel
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, PAGE

LINES = ("kernel.network", "kernel.slab")


def within_limit(protocol):
    """SIZE, or on a small machine less: near its limit a protocol drops or repacks data."""
    untroubled = int(kernel.read(f"/proc/sys/net/ipv4/{protocol}_mem").split()[0]) * PAGE
    return min(SIZE, untroubled * 3 // 4)


def sockets(report, pid):
    return [row for row in report["holdings"] if row["kind"] == "socket" and pid in row["pids"]]


def total(rows):
    return sum(row["bytes"] for row in rows)


def namespace(workload):
    """How names end in its network namespace, as a pattern."""
    return re.escape(" in " + os.readlink(f"/proc/{workload.pid}/ns/net"))


class NetworkTest(LiveTest):
    size = SIZE

    def grow(self, name, *arguments, lines=LINES):
        """Runs a workload of `size`, by which the lines must grow."""
        workload = self.start(name, self.size, *arguments, wait=True)
        before = self.report()
        workload.step()
        after = self.report()
        self.assert_grew(before, after, lines, self.size)
        return workload, after

    def assert_named(self, rows, pattern, size=None):
        size = self.size if size is None else size
        named = [row for row in rows if re.fullmatch(pattern, row["name"])]
        self.assert_near(total(named), size, size * 0.05,
                         f"{pattern} among {sorted({row['name'] for row in rows})[:5]}")

    def assert_holds(self, report, workload, pattern):
        rows = sockets(report, workload.pid)
        self.assert_named(rows, pattern)
        self.assertGreaterEqual(report.process(workload.pid)["held"], total(rows))
        self.assertEqual({row["cgroup"] for row in rows}, {kernel.memory_cgroup(workload.pid)})
        self.assertFalse(any(row["estimated"] for row in rows))


class Streams(NetworkTest):
    def test_unixsock(self):
        workload, report = self.grow("unixsock")
        self.assert_holds(report, workload, r"unix \(unnamed\)")
        links = {os.readlink(fd) for fd in Path(f"/proc/{workload.pid}/fd").iterdir()}
        ids = {f"socket:[{row['id'].split(':')[1]}]" for row in sockets(report, workload.pid)}
        self.assertLessEqual(ids, links)
        self.assertEqual(len(ids), sum(link.startswith("socket:") for link in links) // 2)

    def check_connections(self, name, protocol):
        self.size = within_limit("tcp")
        workload, report = self.grow(name)
        server, client = rf"127\.0\.0\.1:{workload.notes['port'][0]}", r"127\.0\.0\.1:\d+"
        self.assert_holds(report, workload, f"{protocol} ({server} -> {client}|{client} -> "
                                            f"{server}){namespace(workload)}")

    def test_tcp(self):
        self.check_connections("tcp", "TCP")

    def test_mptcp(self):
        self.check_connections("mptcp", "MPTCP")

    def test_unaccepted_tcp_belongs_to_the_listener(self):
        size = SIZE // 8
        workload = self.start("tcp_unaccepted", size)
        rows = sockets(self.report(), workload.pid)
        # Their sockets lie in slab, and come on top.
        self.assert_named([row for row in rows if row["line"] == "kernel.network"],
                          rf"TCP 127\.0\.0\.1:{workload.notes['port'][0]}{namespace(workload)}"
                          r" \(connections not yet accepted\)", size)

    def test_unaccepted_unix_belongs_to_the_listener(self):
        workload, report = self.grow("unix_unaccepted")
        self.assert_holds(report, workload, rf"unix @workload{namespace(workload)}"
                                            r" \(connections not yet accepted\)")

    def test_closed_tcp_sockets_keep_what_they_could_not_send(self):
        self.size = within_limit("tcp")
        # The peer's small window cuts the data into many buffers, whose slab comes on top.
        workload, report = self.grow("tcp6_orphans", lines=["kernel.network"])
        self.assert_named([row for row in report["holdings"]
                           if row["line"] == "kernel.network" and not row["pids"]],
                          rf"TCP \[::1\]:\d+ -> \[::1\]:{workload.notes['port'][0]}"
                          rf"{namespace(workload)} \(closed\)")

    def test_idle_sockets_are_no_holdings(self):
        workload = self.start("idle_sockets", 1000)
        self.assertEqual(sockets(self.report(), workload.pid), [])


class Datagrams(NetworkTest):
    def test_udp_in_the_readers_queue(self):
        self.size = within_limit("udp")
        workload, report = self.grow("udp", 3000)
        self.assert_holds(report, workload,
                          rf"UDP 127\.0\.0\.1:{workload.notes['port'][0]}{namespace(workload)}")

    def test_unix(self):
        workload, report = self.grow("unix_datagrams", 7000)
        self.assert_holds(report, workload, r"unix \(unnamed\)")

    def test_netlink_messages_in_vmalloc(self):
        workload, report = self.grow("netlink", 65000)
        self.assert_holds(report, workload, rf"netlink usersock:\d+{namespace(workload)}")

    def test_clones_count_once(self):
        workload, report = self.grow("packet_clones", 3000)
        self.assert_holds(report, workload, f"packet lo{namespace(workload)}")


class Rings(NetworkTest):
    def test_packet_rings(self):
        workload, report = self.grow("packet_ring", lines=["kernel.network"])
        self.assert_holds(report, workload, f"packet lo{namespace(workload)}")

    def test_xdp_umem_and_rings(self):
        workload, report = self.grow("xdp_socket", lines=["kernel.network"])
        self.assert_holds(report, workload, rf"XDP \*{namespace(workload)}")
        workload.step()
        rings = total(sockets(self.report(), workload.pid)) - total(sockets(report, workload.pid))
        # Each has a header before its 1 MiB, and is rounded up to pages or to a power of two.
        self.assertIn(rings, (2 * (MIB + PAGE), 4 * MIB))

    def test_pages_go_back_from_a_socket_to_the_page_pool(self):
        frames = 192  # a pool takes 64 pages at a time, and this one keeps up to 256
        workload = self.start("page_pool", frames)
        if kernel.absent(["veth:veth_rq.page_pool"]):
            self.skipTest("this kernel's veth has no page pool")
        pool = f"receive buffers of veth1({namespace(workload)})?"
        queued = self.report()["holdings"]
        self.assert_named([row for row in queued if row["line"] == "kernel.network"],
                          f"packet veth1{namespace(workload)}", frames * PAGE)
        self.assert_named(queued, pool, 0)
        workload.step()
        self.assert_named(self.report()["holdings"], pool, frames * PAGE)


class InFlight(NetworkTest):
    def test_sockets_within_sockets(self):
        workload, report = self.grow("sockets_in_flight")
        self.assert_holds(report, workload, r"unix \(unnamed\)")

    def test_memfd(self):
        workload, report = self.grow("memfd_in_flight", lines=["cache.shmem"])
        self.assert_named([row for row in report["holdings"] if row["pids"] == [workload.pid]],
                          ".*in flight.*")
