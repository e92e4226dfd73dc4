"""Runs the published BridgePoint projects, counts their requirements, and damages their files."""

import csv
import json
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from qa.harness import Env, apt, expect, run

INIT = ["--init", "INIT"]
OVEN = ["--call", "DefineOven", "--call", "TestSequence1"]

#: Each project's options, the lines of its log by kind, and a part of how its run ends.
RUNS: dict[str, tuple[list[str], dict[str, int], str]] = {
    "cl": (INIT, {"LogSuccess": 10}, "shutdown"),
    "asc": (INIT, {"LogSuccess": 12}, "shutdown"),
    "select": (INIT, {"LogSuccess": 49}, "shutdown"),
    "select_where_enum": (INIT, {"LogSuccess": 155}, "shutdown"),
    "ex2": (INIT, {"LogSuccess": 363}, "shutdown"),
    "sync": (INIT, {"LogSuccess": 50}, "shutdown at 5 s"),
    "event": (INIT, {"LogSuccess": 10}, "shutdown at 0.012 s"),
    "sm": (INIT, {"LogSuccess": 43}, "(3 ignored)"),
    "im1": (INIT, {"LogSuccess": 68}, "shutdown"),
    "im3": (INIT, {"LogSuccess": 58}, "shutdown"),
    "ims2": (INIT, {"LogInfo": 11}, "shutdown"),
    "wim2": (INIT, {"LogSuccess": 64}, "shutdown"),
    "reflexive": (INIT, {"LogSuccess": 13}, "shutdown"),
    "poly": (
        [*INIT, "--init", "C_INIT", "--init", "X_INIT", "--init", "MC_INIT"],
        {"LogSuccess": 53},
        "(5 ignored)",
    ),
    "poly_creation": (INIT, {"LogSuccess": 143}, "shutdown"),
    "pei": (["--call", "do_creates", "--call", "test"], {"LogInteger": 1, "LogSuccess": 1}, ""),
    "microwave": (OVEN, {}, "shutdown at 30 s of model time, after 16 events (1 ignored)"),
    "microwave_text": (OVEN, {}, "shutdown at 30 s of model time, after 16 events (1 ignored)"),
    # The heart logs 10 and 20 lines. The pacer, which hears its signals, logs 9 cycles.
    "avpace": (
        ["--call", "init", "--max-time", "10"],
        {"LogInfo": 19, "LogInteger": 29},
        "at 10 s",
    ),
    "gps_watch": (["--call", "RunTestCase"], {"LogSuccess": 2, "LogInfo": 10}, "idle at 16 s"),
    # The file joins the ports of its UI to nothing.
    "gps_prebuilt": (["--call", "RunTestCase"], {"LogInfo": 2}, "idle at 16 s"),
    # Two of its checks cannot hold, and each logs two lines: one wants an element to be 0.0 that
    # the next wants to be 1.0, and one compares a member that is never assigned.
    "array_test": (
        ["--call", "setup", "--call", "test"],
        {"LogSuccess": 434, "LogFailure": 4},
        "shutdown",
    ),
    # After an eject, the port's Idle state unrelates a transfer that it has already deleted.
    "odms": (
        ["--call", "intialize", "--call", "start"],
        {},
        "`disk_tfr` is empty (in `Entry_Exit Port in Idle`)",
    ),
}
DEFECTIVE = {"array_test", "odms"}


def main(env: Env) -> None:
    corpus = env.corpus("xtuml")
    runs(env, corpus)
    counts(env, corpus)
    damage(env, corpus)
    tracefiles(env, corpus)


def call(env: Env, *args: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([env.binary, *args], capture_output=True, text=True, check=False)


def runs(env: Env, corpus: Path) -> None:
    for name, (options, lines, ending) in RUNS.items():
        code = int(name in DEFECTIVE)
        for mode in [], ["--short-circuit"]:
            done = call(env, "simulate", corpus / name, *options, *mode)
            log = Counter(line.split(":")[0] for line in done.stdout.splitlines())
            wanted = {"LogFailure": 0, **lines}
            expect(f"{name}: exit", done.returncode, code)
            expect(f"{name}: log", {kind: log[kind] for kind in wanted}, wanted)
            expect(f"{name}: ends with {ending!r}", ending in done.stderr, True)
        report = env.report("cover", corpus / name, *options, code=code)
        expect(f"{name}: covers something", report["summary"]["covered"] > 0, True)
    print(f"{len(RUNS)} projects run as expected")


def counts(env: Env, corpus: Path) -> None:
    with (corpus / "counts.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        name = row["project"]
        report = env.report("cover", corpus / name, "--criterion", "anav,iter,decision,mcdc")
        found = {key: tally["requirements"] for key, tally in report["criteria"].items()}
        found["conditions"] = found.pop("mcdc")
        found |= {key: report["stats"][key] for key in ("classes", "states", "bodies")}
        expect(name, found, {key: int(row[key]) for key in found})
        ids = [requirement["id"] for requirement in report["requirements"]]
        expect(f"{name}: distinct ids", len(set(ids)), len(ids))
    print(f"{len(rows)} projects have the expected requirements")


#: Lines that run in part, or take none of their branches.
AWKWARD = """class Ticket is cents: integer; end class;
function a() is @noparse
  select any t from instances of Ticket where selected.cents == 0;
  x = 1; if x == 2 y = 1;
  elif x == 3 or
       x == 4 y = 2; end if;
  if x == 5 y = 3; end if;
@endnoparse end function;
function b() is @noparse x = 1; @endnoparse end function;
function c() is @noparse x = 1; @endnoparse end function; function d() is @noparse
  x = 1;
@endnoparse end function;
"""


def tracefiles(env: Env, corpus: Path) -> None:
    apt("lcov")
    awkward = env.scratch / "awkward.xtuml"
    awkward.write_text(AWKWARD)
    everything = "statement,decision,condition,mcdc,anav,iter,states,transitions"
    for model, options, criteria in [
        (awkward, ["--call", "a", "--call", "c"], "statement,decision"),
        (awkward, ["--call", "a", "--call", "d"], "mcdc"),
        (corpus / "microwave_text", OVEN, everything),
        (corpus / "sm", INIT, everything),
    ]:
        tracefile = env.scratch / "coverage.lcov"
        tracefile.write_text(
            env.specwalk("cover", model, *options, "-c", criteria, "--format", "lcov")
        )
        run("genhtml", "--branch-coverage", "-o", env.scratch / "html", tracefile)
    print("genhtml accepts the tracefiles")


def refused(env: Env, what: str, *paths: Path) -> str:
    """Requires errors that all name a file, and returns the first one's message."""
    report = json.loads(env.specwalk("check", *paths, "--format", "json", code=2))
    errors = [own for own in report["diagnostics"] if own["severity"] == "error"]
    expect(f"{what}: errors have a file", all(own["place"]["file"] for own in errors), True)
    return str(errors[0]["message"])


def damage(env: Env, corpus: Path) -> None:
    rng = random.Random(1)
    for name in "select", "sm", "gps_prebuilt":
        text = next((corpus / name).iterdir()).read_bytes()
        for _ in range(10):
            cut = env.scratch / "cut.xtuml"
            cut.write_bytes(text[: text.index(b"VALUES (", rng.randrange(len(text) // 2))])
            expect(f"{name}: cut off", "cut off" in refused(env, name, cut), True)

    for name, file in ("microwave", "Door.xtuml"), ("microwave_text", "Door.xtuml"):
        copy = Path(shutil.copytree(corpus / name, env.scratch / name))
        next(copy.rglob(file)).unlink()
        message = refused(env, name, copy)
        expect(f"{name} without a class: {message}", "`Door`" in message, True)

    projects = sorted(path.parent for path in (corpus / "gps_watch").rglob("models"))
    env.specwalk("check", *projects)
    library = next(project for project in projects if project.name == "Location")
    message = refused(env, "gps_watch", *(own for own in projects if own != library))
    expect(f"gps_watch without a project: {message}", "Location" in message, True)
    print("cut-off files, a missing file and a missing project are named")
