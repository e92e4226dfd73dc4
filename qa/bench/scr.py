"""SCR tables at the size of the paper's flight guidance system, beside Z3."""

import json
import math
import sys
from pathlib import Path
from typing import Any

from qa.checks._scr_flight import flight_guidance
from qa.checks._scr_z3 import disagreements, z3
from qa.harness import ROOT, Env, expect, measure, run, table

#: Z3 is stopped after this many times specwalk's CPU time, as all the queries take it very long.
Z3_PATIENCE = 6


def undecided(report: Any) -> int:
    open_findings = sum(finding["severity"] == "undecided" for finding in report["diagnostics"])
    return open_findings + int(report.get("summary", {}).get("undecided", 0))


def against_z3(env: Env, model: Path, own_seconds: dict[str, float]) -> None:
    """Both answer the queries of `--any-state`. specwalk also builds, replays and prints."""
    rows = []
    for command, own in own_seconds.items():
        queries = env.scratch / "queries.smt2"
        env.specwalk(command, model, "--any-state", "--format", "smtlib", "-o", queries)
        script = queries.read_text()
        limit = f"--cpu={math.ceil(Z3_PATIENCE * own)}"
        peer = measure("prlimit", limit, z3(), queries, timeout=7200)
        expect("disagreements with Z3", disagreements(script, peer.stdout), [])
        asked, answered = script.count("(check-sat)"), peer.stdout.count("sat\n")
        ratio = f"{'' if asked == answered else 'over '}{peer.cpu_seconds / own:.1f}"
        rows.append([command, asked, f"{own:.1f}", f"{peer.cpu_seconds:.1f}", answered, ratio])
    table(["command", "queries", "specwalk CPU s", "Z3 CPU s", "Z3 answered", "ratio"], rows)


def at_scale(env: Env, model: Path) -> dict[str, float]:
    """Prints a table, and gives the CPU seconds of each command with `--any-state`."""
    rows, seconds = [], {}
    for options in [[], ["--any-state"]]:
        for command in ["check", "generate"]:
            output = env.scratch / "report.json"
            done = measure(env.binary, command, model, *options, "-o", output, timeout=7200)
            # Another process reads it, so that this one stays too small to count as memory.
            summary = run(sys.executable, "-m", "qa.bench.scr", output, cwd=ROOT).split()
            figures = [f"{done.seconds:.1f}", f"{done.cpu_seconds:.1f}", f"{done.megabytes:.0f}"]
            rows.append([" ".join([command, *options]), *figures, *summary])
            seconds[command] = done.cpu_seconds
    counts = ["tables", "vectors", "undecided", "unproved extremes"]
    table(["command", "s", "CPU s", "MB", *counts], rows)
    return seconds


def main(env: Env) -> None:
    model = env.scratch / "flight.scr"
    model.write_text(flight_guidance())
    against_z3(env, model, at_scale(env, model))


if __name__ == "__main__":
    saved = json.loads(Path(sys.argv[1]).read_text())
    stats, vectors = saved["stats"], len(saved.get("tests", []))
    print(stats["tables"], vectors, undecided(saved), stats.get("unproved_extremes", 0))
