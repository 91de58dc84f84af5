"""Packets that wait outside sockets. What the kernel says of each queue is the expected count."""

import fcntl
import json
import os
import re
import struct
import subprocess
from pathlib import Path

from tests.live import kernel
from tests.live.culprits import CulpritTest, inside
from tests.live.places import guest_only

DATAGRAM = 30000
TUNSETIFF, IFF_TUN = 0x400454ca, 1
VETH = ("ip link add near mtu 60000 type veth peer name far mtu 60000; ip link set near up; "
        "ip link set far up; ip addr add 10.0.0.1/24 dev near")


@guest_only
class Queues(CulpritTest):
    def prepare(self, count, address, script):
        self.holder = self.start("datagrams_to", count, DATAGRAM, address)
        inside(self.holder, "echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; " + script)

    def send(self):
        self.lose(self.holder.step)
        self.addCleanup(self.await_return)
        self.addCleanup(self.holder.close)

    def test_netem(self):
        self.prepare(1300, "127.0.0.1", "tc qdisc add dev lo root netem delay 250s limit 100000")
        unaccounted = self.report()["totals"]["unaccounted"]
        self.send()
        self.assert_blamed("qdisc", 1300)
        self.assertLess(self.after["totals"]["unaccounted"] - unaccounted, self.took / 20)
        namespace = re.escape(os.readlink(f"/proc/{self.holder.pid}/ns/net"))
        self.assert_remedy("qdisc_backlog", f"1300 packets in .* netem on lo in {namespace}",
                           lambda: inside(self.holder, "tc qdisc del dev lo root"))

    def test_every_other_way_to_queue(self):
        """Each is the child of a stalled qdisc on a device of its own, so one report has all."""
        qdiscs = ("bfifo limit 100000000", "pfifo_fast", "fq flow_limit 1000", "fq_codel", "fq_pie",
                  "cake memlimit 100m", "sfq", "hhf")
        self.prepare(100, "10.0.0.2", "ip addr add 10.0.0.1/32 dev lo")
        for number, qdisc in enumerate(qdiscs):
            inside(self.holder, f"""
                ip link add d{number} up mtu 60000 txqueuelen 1000 type dummy
                tc qdisc add dev d{number} root handle 1: tbf rate 8bit burst 70000 limit 1000000000
                tc qdisc add dev d{number} parent 1:1 {qdisc}
                ip route replace 10.0.0.2 dev d{number}""")
            self.holder.step()
        roots = json.loads(inside(self.holder, "tc -s -j qdisc show root"))
        rows = self.report().holdings("qdisc", self.holder.pid)
        for number, qdisc in enumerate(qdiscs):
            with self.subTest(qdisc):
                (packets,) = [root["qlen"] for root in roots if root["dev"] == f"d{number}"]
                own = [row for row in rows if f"{qdisc.split()[0]} on d{number} " in row["name"]]
                self.assertGreater(packets, 90)
                self.assertEqual(sum(row["count"] or 0 for row in own), packets)
                self.assert_near(sum(row["bytes"] for row in own), packets * 32768,
                                 packets * 4096, "their size")

    def test_tun(self):
        subprocess.run(["modprobe", "tun"], check=True)
        with open("/dev/net/tun", "rb", buffering=0) as device:
            fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"unread", IFF_TUN))
            self.prepare(1300, "10.0.0.2", ":")
            subprocess.run(["ip", "link", "set", "unread", "netns", str(self.holder.pid)],
                           check=True)
            inside(self.holder, "ip link set unread up mtu 60000 txqueuelen 2000; "
                                "ip addr add 10.0.0.1/24 dev unread")
            self.send()
            self.assert_blamed("device_queue", 1300, pids=[os.getpid()])
            self.assert_remedy("unread_packets", "1300 unread packets of unread", device.close)

    def test_macvtap(self):
        self.prepare(300, "10.0.0.2", VETH + """
            ip link add link far name unread address 2:0:0:0:0:2 up type macvtap
            ip neigh add 10.0.0.2 lladdr 2:0:0:0:0:2 dev near""")
        index = inside(self.holder, "ip -o link show unread").partition(":")[0]
        with Path(f"/dev/tap{index}").open("rb", buffering=0):
            self.send()
            self.assert_blamed("device_queue", 300, pids=[os.getpid()])

    def test_a_neighbour_that_does_not_answer(self):
        self.prepare(1300, "10.0.0.2", VETH + """
            echo 100000 >/proc/sys/net/ipv4/neigh/near/retrans_time_ms
            echo 100000000 >/proc/sys/net/ipv4/neigh/near/unres_qlen_bytes""")
        self.send()
        self.assert_blamed("neighbour_queue", 1300)
        self.assert_remedy("unresolved_neighbours", "1300 packets that wait .* on near",
                           lambda: inside(self.holder, "ip neigh flush all"))

    def fragment(self, address, settings, limit):
        """Loopback drops the last fragment of each datagram, which is the only short one."""
        self.prepare(1300, address, f"""
            ip link set lo mtu 8000
            tc qdisc add dev lo root handle 1: prio bands 2 priomap {"0 " * 16}
            tc qdisc add dev lo parent 1:2 pfifo limit 0
            tc filter add dev lo parent 1: basic match 'meta(pkt_len lt 7000)' flowid 1:2
            echo 300 >/proc/sys/net/{settings}_time
            echo {min(limit, 3 << 20)} >/proc/sys/net/{settings}_low_thresh
            echo {limit} >/proc/sys/net/{settings}_high_thresh""")
        self.send()

    def test_ipv4_fragments(self):
        self.fragment("127.0.0.1", "ipv4/ipfrag", 200 << 20)
        names, values = kernel.read(f"/proc/{self.holder.pid}/net/snmp").splitlines()[:2]
        counters = dict(zip(names.split(), values.split()))
        self.assert_blamed("reassembly", int(counters["ReasmReqds"]))

        def remedy():
            self.doCleanups()
            self.fragment("127.0.0.1", "ipv4/ipfrag", 4 << 20)
        self.assert_remedy("ip_fragments", r"3\d{3} IPv4 fragments", remedy)

    def test_ipv6_fragments(self):
        self.fragment("::1", "ipv6/ip6frag", 200 << 20)
        counters = kernel.read(f"/proc/{self.holder.pid}/net/snmp6")
        self.assert_blamed("reassembly", int(re.search(r"Ip6ReasmReqds\s+(\d+)", counters)[1]))
