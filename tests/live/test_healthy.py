"""Real servers that are healthy raise no finding, under load or after it."""

import itertools
import os
import signal
import subprocess
from pathlib import Path

from tests.live import kernel, memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB, NOBODY
from tests.live.places import host_only
from tests.live.redis import free_port, is_listening
from tests.live.unpacked import unpacked


@host_only
class Healthy(LiveTest):
    def setUp(self):
        self.folder, self.port = self.scratch(), free_port()
        os.chown(self.folder, NOBODY, NOBODY)
        self.known = {row["id"] for row in self.report()["findings"]}

    def unpack(self, package):
        """The servers run as nobody, who cannot reach root's cache, so they get a copy."""
        subprocess.run(["cp", "-a", unpacked(package), self.folder / "root"], check=True)

    def program(self, pattern):
        """In that copy, unless its package was installed already."""
        return next(itertools.chain((self.folder / "root").glob(pattern), Path("/").glob(pattern)))

    def spawn(self, *command):
        libraries = ":".join(map(str, (self.folder / "root").glob("usr/lib/*-linux-gnu")))
        process = subprocess.Popen(
            ["prlimit", "--nofile=8192", *map(str, command)], cwd=self.folder, user=NOBODY,
            group=NOBODY, extra_groups=[], start_new_session=True, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL, env={"PATH": os.defpath, "LD_LIBRARY_PATH": libraries})
        self.addCleanup(self.stop, process)
        return process

    def stop(self, process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            process.wait()

    def serve(self, *command):
        server = self.spawn(*command)
        kernel.wait_until(lambda: is_listening(self.port), f"{command[0]} to listen")
        return server

    def assert_healthy_under(self, *command):
        """Returns the reports that were taken while the command ran, and the one after it."""
        load, reports = self.spawn(*command), []
        while load.poll() is None:
            reports.append(memacct.report())
        self.assertEqual(load.returncode, 0, command)
        self.assertGreater(len(reports), 2)
        reports.append(self.report())
        self.assertEqual({row["text"] for report in reports for row in report["findings"]
                          if row["id"] not in self.known}, set())
        return reports

    def assert_seen(self, reports, comm, size):
        self.assertGreater(max(sum(row["weighted"] + row["held"] for row in report["processes"]
                                   if row["comm"] == comm) for report in reports), size)

    def test_postgresql(self):
        self.unpack("postgresql")
        tools = self.program("usr/lib/postgresql/*/bin/postgres").parent
        self.assertEqual(self.spawn(tools / "initdb", "--no-sync", "-U", "test", "data").wait(), 0)
        self.serve(tools / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "",
                   "-c", "shared_buffers=512MB", "-c", "fsync=off")
        pgbench = (tools / "pgbench", "-h", "127.0.0.1", "-p", self.port, "-U", "test", "postgres")
        kernel.wait_until(lambda: self.spawn(*pgbench, "-i", "-I", "d").wait() == 0, "the start")
        self.assertEqual(self.spawn(*pgbench, "-i", "-s", 25).wait(), 0)
        reports = self.assert_healthy_under(*pgbench, "-c", 40, "-T", 3, "-S", "-N")
        self.assert_seen(reports[-1:], "postgres", 128 * MIB)

    def test_redis(self):
        self.unpack("redis-server")
        server = self.program("usr/bin/redis-server")
        self.serve(server, "--bind", "127.0.0.1", "--port", self.port, "--save", "1 1")
        reports = self.assert_healthy_under(
            self.program("usr/bin/redis-benchmark"), "-p", self.port, "-c", 500, "-n", 200000,
            "-r", 200000, "-d", 2000, "-P", 8, "-t", "set,get")
        self.assert_seen(reports, "redis-server", 128 * MIB)

    def test_nginx(self):
        self.unpack("nginx")
        server = self.program("usr/sbin/nginx")
        (self.folder / "index.html").write_bytes(bytes(30000))
        folders = "".join(f"{use}_temp_path {use};"
                          for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; pid pid; worker_processes 4; events {{ worker_connections 4096; }}
            http {{ access_log off; {folders}
                    server {{ listen 127.0.0.1:{self.port} backlog=4096; root .; }} }}""")
        self.serve(server, "-p", self.folder, "-e", "stderr", "-c", "nginx.conf")
        reports = self.assert_healthy_under("wrk", "-c", 2000, "-d", 3,
                                            f"http://127.0.0.1:{self.port}/")
        self.assert_seen(reports, "nginx", 4 * MIB)

    def test_a_jvm(self):
        """It runs its own compiler on 4,000 methods."""
        for number in range(20):
            methods = "".join(f"int m{i}(int x) {{ return java.util.List.of(x, {i}).size(); }}"
                              for i in range(200))
            (self.folder / f"C{number}.java").write_text(f"class C{number} {{ {methods} }}")
        reports = self.assert_healthy_under(
            "java", "-XX:+UseG1GC", "-XX:-UsePerfData",
            "-m", "jdk.compiler/com.sun.tools.javac.Main",
            *self.folder.glob("*.java"))
        self.assert_seen(reports, "java", 64 * MIB)
