"""Exported suites, run by the real frameworks."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from qa.checks._frameworks import TARGETS, build, failures, python
from qa.harness import ROOT, Env, expect, run

FIXTURES = ROOT / "qa/fixtures/lending"

#: Text that would end a string, a comment, a table cell or a line in some target.
AWKWARD = '"\'\'\'""" \\ \\u000a */ ??/ | ${x} `x` {{ x }} #{x} \n\r\u2028\u202e\x07 é語 \\'
PARSE_GHERKIN = """
import json, sys
from gherkin.parser import Parser
print(json.dumps(Parser().parse(open(sys.argv[1], encoding="utf-8").read())))
"""
READ_XLSX = """
import json, sys, openpyxl
sheet = openpyxl.load_workbook(sys.argv[1]).active
print(json.dumps([[cell.value, cell.data_type] for row in sheet.iter_rows() for cell in row]))
"""

#: For the targets whose compilers have limits, a driver for `large_suite`.
COPYING = {
    "rust": (
        "suite_driver/mod.rs",
        """use super::*;
        pub struct Driver(Values);
        impl Driver {
            pub fn reset(given: &Values) -> Self { Self(given.clone()) }
            pub fn set(&mut self, n: i64) -> bool {
                self.0.extend((0..40).map(|at| (format!("v{at}"), (n + at).into())));
                true
            }
            pub fn observe(&self) -> Values { self.0.clone() }
        }""",
    ),
    "junit5": (
        "SuiteDriver.java",
        """class SuiteDriver {
            java.util.Map<String, Object> values;
            void reset(java.util.Map<String, Object> given) { values = given; }
            void close() {}
            boolean set(long n) {
                for (int at = 0; at < 40; at++) values.put("v" + at, n + at);
                return true;
            }
            java.util.Map<String, Object> observe() { return values; }
        }""",
    ),
}


def large_suite(short_tests: int) -> dict[str, object]:
    """Too much for one method, class, constant or stack frame. Only `wrong` should fail."""

    def step(n: int, off: int = 0) -> dict[str, object]:
        values = {f"v{at}": n + at + off for at in range(40)}
        return {"action": "set", "inputs": {"n": n}, "expect": {"accepted": True, "values": values}}

    seats = {f"free(s{n})": True for n in range(4000)} | {"text": '語"' * 33_000}
    tests = [
        {"name": "values", "given": {}, "steps": [step(n) for n in range(400)]},
        {"name": "json", "given": seats, "steps": [step(0)]},
        {"name": "wrong", "given": {}, "steps": [*map(step, range(40)), step(0, off=1)]},
    ]
    tests += [{"given": {}, "steps": [step(1000 + 40 * n)]} for n in range(short_tests)]
    return {"tests": tests}


def awkward_suite() -> dict[str, object]:
    names = ["class", "fn", "self", "reset", "2 go", "a b", "a_b", "=1+1", "__proto__", AWKWARD]
    values = [AWKWARD, -5, 2**40, 0.5, True, None, [1, "x"], "=1+1", "", {"k": 1}]
    everything = dict(zip(names, values, strict=True))
    steps = [
        {"action": name, "inputs": {name: value, "type": 1}, "expect": {"values": {name: value}}}
        for name, value in everything.items()
    ]
    steps.append({"action": "many", "inputs": everything, "story": [AWKWARD]})
    covers = {"id": AWKWARD, "criterion": "c", "text": "t", "verdict": "covered"}
    tests = [{"name": n, "given": everything, "tags": [AWKWARD], "steps": steps} for n in names]
    return {"requirements": [{**covers, "test": "class", "step": 1}], "tests": tests}


def main(env: Env) -> None:
    lending, awkward = env.scratch / "suite.json", env.scratch / "awkward.json"
    env.specwalk("generate", ROOT / "examples/lending/lending.contracts", "-o", lending)
    awkward.write_text(json.dumps(awkward_suite()))

    def export(suite: Path, target: str) -> Path:
        folder = env.scratch / f"{suite.stem}-{target}"
        env.specwalk("export", suite, "--to", target, "--name", "suite", "-o", folder)
        return folder

    for target in TARGETS[:-1]:
        shutil.copytree(FIXTURES, env.scratch / f"suite-{target}")
        folder = export(lending, target)
        # With this, pytest imports the tests as part of a package.
        (folder / "__init__.py").touch()
        command = build(target, folder)
        for fault in "012":
            environment = {**os.environ, "FAULT": fault}
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            expect(f"{target} passes, fault {fault}: {done!r}", done.returncode == 0, fault == "0")
    for target in TARGETS:
        build(target, export(awkward, target))

    large = env.scratch / "large.json"
    for target, short_tests in [("rust", 0), ("junit5", 900)]:
        large.write_text(json.dumps(large_suite(short_tests)))
        folder, (name, driver) = export(large, target), COPYING[target]
        (folder / name).write_text(driver)
        count, failed = failures(target, folder)
        expect(target, (count, [name[:5] for name in failed]), (3 + short_tests, ["wrong"]))

    for suite, scenarios in [
        (lending, len(json.loads(lending.read_text())["tests"])),
        (awkward, 10),
    ]:
        file = export(suite, "gherkin") / "suite.feature"
        feature = json.loads(run(python(), "-c", PARSE_GHERKIN, file))["feature"]
        expect("scenarios", len(feature["children"]), scenarios)
    cells = json.loads(run(python(), "-c", READ_XLSX, export(awkward, "xlsx") / "suite.xlsx"))
    assert ["=1+1", "s"] in cells and all(kind != "f" for _, kind in cells)
    assert "\n'=1+1," in (export(awkward, "csv") / "suite.csv").read_text()
