"""Whether the Redis example's default suite passes Redis, and finds two known bugs of fakeredis.

It also lists where the newest fakeredis differs from Redis.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qa.bench._replay import report
from qa.checks.redis import EXAMPLE, redis_server
from qa.harness import ROOT, Env, expect, pip, run, table

MODEL = EXAMPLE / "redis.contracts"
SEEDS = 10
#: The action that shows each bug, when its option is GT.
BUGS = {"EXPIRE GT": "Expire", "ZADD GT INCR": "ZAddIncr"}
VERSION = "from importlib.metadata import version; print(version('fakeredis'))"


@contextmanager
def fakeredis_server(environment: Path) -> Iterator[int]:
    command = [str(environment / "python"), "-m", "qa.bench._fakeredis"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            yield int(server.stdout.readline())
        finally:
            server.terminate()


def failures(env: Env, suite: Path, port: int) -> list[Any]:
    """The tests that do not pass, each cut at the step that fails."""
    adapter = f"'{sys.executable}' '{EXAMPLE}/adapter.py' {port}"
    words = [str(MODEL), str(suite), "--adapter", adapter, "--no-shrink", "--format", "json"]
    # Coverage is of no use here, so the cheapest is measured.
    words += ["--criterion", "all-preconditions", "--max-states", "200"]
    done = subprocess.run([str(env.binary), "run", *words], capture_output=True, check=False)
    assert done.returncode in (0, 1, 3), done
    failed = [test for test in json.loads(done.stdout)["tests"] if test["result"] != "passed"]
    for test in failed:
        assert test["result"] == "failed", test["failure"]
        del test["steps"][test["failure"]["step"] :]
    return failed


def shows(test: Any, action: str) -> bool:
    step = test["steps"][-1]
    return bool(step["action"] == action and step["inputs"]["only"] == "GT")


def print_differences(title: str, failed: list[Any]) -> None:
    """Prints the shortest test for each action and option that fails."""
    kinds: dict[tuple[str, str], list[Any]] = {}
    for test in failed:
        step = test["steps"][-1]
        kinds.setdefault((step["action"], step["inputs"].get("only", "")), []).append(test)
    print(f"\n{title} differs from Redis in {len(kinds)} ways")
    for _, tests in sorted(kinds.items()):
        test = min(tests, key=lambda each: len(each["steps"]))
        calls = " ".join(f"{s['action']}{list(s['inputs'].values())}" for s in test["steps"])
        print(f"- {len(tests)} tests, such as {calls}: {test['failure']['differences']}")


def main(env: Env) -> None:
    old = pip("fakeredis-old", "fakeredis==2.36.1", "redis==5.2.1")
    new = pip("fakeredis-new", "fakeredis")
    run(new / "pip", "install", "--quiet", "--upgrade", "fakeredis")
    newest = "fakeredis " + run(new / "python", "-c", VERSION).strip()

    rows, on_real, on_old, on_new = [], [], [], []
    with (
        redis_server(env.scratch) as real_port,
        fakeredis_server(old) as old_port,
        fakeredis_server(new) as new_port,
    ):
        for seed in range(SEEDS):
            suite = report(env, "generate", MODEL, "--seed", str(seed))
            file = env.scratch / "suite.json"
            file.write_text(json.dumps(suite))
            real, before, now = (failures(env, file, p) for p in (real_port, old_port, new_port))
            found = [any(shows(test, action) for test in before) for action in BUGS.values()]
            sizes = [suite["summary"][key] for key in ("tests", "steps", "undecided")]
            rows.append([seed, *sizes, len(real), len(now), *found])
            on_real += real
            on_old += before
            on_new += now

    columns = ["seed", "tests", "steps", "undecided", "fail on Redis", f"fail on {newest}"]
    table([*columns, *BUGS], rows)
    for at, bug in enumerate(BUGS, len(columns)):
        print(f"{bug} in fakeredis 2.36.1: found on {sum(r[at] for r in rows)} of {SEEDS} seeds")
    print_differences("fakeredis 2.36.1", on_old)
    print_differences(newest, on_new)
    expect("tests that fail on Redis", on_real, [])
