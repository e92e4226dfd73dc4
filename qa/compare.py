"""`python3 -m qa.compare OLD NEW`: lists where two builds of specwalk give different reports.

A change that only moves code must show no difference. Criteria are named, so a new default is none.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qa.harness import ROOT

TREES = ["each-value", "pairwise"]
USE_CASES = ["all-relationships", "all-scenarios"]
WALKS = ["all-edges", "all-vertices"]
CRITERIA = {
    ".contracts": ["all-instances", "all-preconditions", "robustness", "boundaries"],
    ".scr": ["rows", "bounds", "mcdc"],
    ".dmn": ["rows", "boundaries", "mcdc"],
    ".tree": TREES,
    ".pict": TREES,
    ".acts": TREES,
    ".usecases": USE_CASES,
    ".puml": USE_CASES[:1],
    ".xmi": USE_CASES[:1],
    ".graphml": WALKS,
    ".json": WALKS,
    ".xtuml": ["statement,decision,anav,iter"],
}


def models(corpus: Path | None) -> Iterator[Path]:
    folders = [ROOT / "examples"]
    if corpus:
        folders += [corpus / name for name in ["contracts", "dmn", "graphwalker", "usecase"]]
        yield from sorted((corpus / "covering").rglob("*.pict"))[::6]
    for folder in folders:
        yield from (file for file in sorted(folder.rglob("*")) if file.suffix in CRITERIA)


def commands(model: Path, no_tests: Path) -> Iterator[list[str]]:
    yield ["check", str(model)]
    for criterion in CRITERIA[model.suffix]:
        effort = ["--effort", "low"] if CRITERIA[model.suffix] is TREES else []
        yield ["generate", str(model), "-c", criterion, *effort]
    yield ["cover", str(model), str(no_tests), "-c", CRITERIA[model.suffix][0]]


def report(binary: Path, command: list[str]) -> dict[str, Any]:
    """The parts of a report, with verdicts apart from their wording."""
    done = subprocess.run([binary, *command, "--format", "json"], capture_output=True, check=False)
    parts: dict[str, Any] = json.loads(done.stdout or "{}")
    parts["verdicts"] = {r["id"]: r["verdict"] for r in parts.get("requirements", [])}
    return {**parts, "exit code": done.returncode}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m qa.compare", description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--corpus", type=Path, help="also compare on other people's models")
    args = parser.parse_args()
    no_tests = ROOT / "target/no-tests.json"
    no_tests.write_text('{"tests": []}')

    same = differing = 0
    for model in models(args.corpus):
        for command in commands(model, no_tests):
            old, new = report(args.old, command), report(args.new, command)
            if old["exit code"] == new["exit code"] == 2:
                continue
            parts = [part for part in {**old, **new} if old.get(part) != new.get(part)]
            same, differing = same + (not parts), differing + bool(parts)
            if parts:
                print(f"{' '.join(command)}: {', '.join(parts)}", flush=True)
    print(f"{same} reports are the same, and {differing} differ")
    return 1 if differing else 0


if __name__ == "__main__":
    raise SystemExit(main())
