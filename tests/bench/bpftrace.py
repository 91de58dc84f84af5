"""The tracing peer: bpftrace with a stack for each live object and page, as bcc's memleak keeps."""

import contextlib
import os
import subprocess
from typing import Iterator

PROGRAM = r"""
tracepoint:kmem:kmalloc, tracepoint:kmem:kmem_cache_alloc { @objects[args->ptr] = kstack; }
tracepoint:kmem:kfree, tracepoint:kmem:kmem_cache_free { delete(@objects[args->ptr]); }
tracepoint:kmem:mm_page_alloc { @pages[args->pfn] = kstack; }
tracepoint:kmem:mm_page_free { delete(@pages[args->pfn]); }
interval:ms:50 /!@said/ { @said = 1; printf("ready\n"); }
"""
# memleak has room for a million allocations; these are two maps.
MAP_KEYS = "500000"
WITH_TRACEFS = ["unshare", "--mount", "sh", "-ec",
                'mountpoint -q "$0" || mount -t tracefs tracefs "$0"; exec "$@"',
                "/sys/kernel/tracing"]


@contextlib.contextmanager
def running() -> Iterator[int]:
    """Gives its pid once it traces."""
    limits = {"BPFTRACE_MAP_KEYS_MAX": MAP_KEYS, "BPFTRACE_MAX_MAP_KEYS": MAP_KEYS}  # old, new
    with subprocess.Popen([*WITH_TRACEFS, "bpftrace", "-q", "-B", "line", "-e", PROGRAM],
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          env=os.environ | limits) as process:
        try:
            if b"ready\n" not in (process.stdout or ()):
                raise SystemExit("bpftrace ended before it traced")
            yield process.pid
        finally:
            process.kill()
