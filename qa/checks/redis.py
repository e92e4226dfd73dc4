"""The Redis example against Debian's redis-server, which this starts on loopback."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qa.harness import ROOT, Env, apt, expect

EXAMPLE = ROOT / "examples/redis"
STEPS = 20_000


@contextmanager
def redis_server(folder: Path) -> Iterator[int]:
    """Runs a server that saves nothing, and gives its port."""
    apt("redis-server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = folder / "redis.log"
    log.write_text("")
    settings = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--logfile", str(log)]
    with subprocess.Popen(["redis-server", *settings], cwd=folder) as server:
        try:
            while "Ready to accept connections" not in log.read_text():
                assert server.poll() is None, log.read_text()
                time.sleep(0.05)
            yield port
        finally:
            server.terminate()


def main(env: Env) -> None:
    with redis_server(env.scratch) as port:
        adapter = f"'{sys.executable}' '{EXAMPLE}/adapter.py' {port}"
        words = ["run", str(EXAMPLE / "redis.contracts"), "--adapter", adapter]
        for more in [[], ["--walk", str(STEPS)]]:
            summary = env.report(*words, *more)["summary"]
            expect(f"tests that pass with {more}", summary["passed"], summary["tests"])
            expect("undecided", summary["undecided"], 0)
        expect("steps", summary["steps"], STEPS)
