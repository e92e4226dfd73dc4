"""PICT as a peer, and the 37 Cohen and IBM models."""

import csv
from dataclasses import dataclass
from pathlib import Path

from qa.checks._arrays import Model, tabbed
from qa.harness import PEERS, Arg, Env, Measurement, expect, measure, run

#: Times PICT alone, without Python's start. The limit is on CPU time, so that load cannot cause it.
TIMED = """
import resource, sys, time, pypict.capi
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
start, cpu = time.perf_counter(), time.process_time()
rows = pypict.capi.execute(sys.argv[2:])
print(time.perf_counter() - start, time.process_time() - cpu)
print(rows, end="")
"""


@dataclass
class Result:
    rows: int
    seconds: float
    cpu_seconds: float


def pict(model: Path, strength: int, seconds: int) -> Result | None:
    """`None` if PICT gives no array in time."""
    prefix = PEERS / "pict"
    if not list(prefix.glob("lib/*/site-packages/pypict")):
        # Its wheels end at Python 3.10.
        run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "python=3.10", "pip")
        run(prefix / "bin/python", "-m", "pip", "install", "--quiet", "pypict==0.3.0")
    done = measure(prefix / "bin/python", "-c", TIMED, seconds, model, f"/o:{strength}")
    lines = done.stdout.splitlines()
    if done.code != 0 or not lines[2:]:
        return None
    return Result(len(lines) - 2, *map(float, lines[0].split()))


def ours(env: Env, model: Path, strength: int, *options: Arg) -> tuple[int, Measurement]:
    """The size of an array that the judge accepts."""
    done = measure(env.binary, "pict", model, f"/o:{strength}", *options, timeout=3600)
    expect(f"{model}: exit code", done.code, 0)
    table = tabbed(done.stdout)
    Model(model).judge(table, strength)
    return len(table) - 1, done


def best_known(env: Env, strength: int) -> dict[Path, int]:
    folder = env.corpus("covering")
    with (folder / "best-known.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if int(row["t"]) == strength]
    sizes = {folder / f"{row['model']}.pict": int(row["size"]) for row in rows}
    return {path: size for path, size in sizes.items() if path.parent.name in ("cohen", "ibm")}
