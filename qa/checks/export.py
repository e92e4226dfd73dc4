"""Exported suites, run by the real frameworks."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from qa.harness import ROOT, Arg, Env, apt, expect, npm, pip, run

FIXTURES = ROOT / "qa/fixtures/lending"
JARS = ["junit-jupiter*", "junit-platform*", "opentest4j*", "apiguardian*", "picocli*"]
JARS += ["univocity*", "open-test-reporting*"]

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

#: For each target, a driver whose `sum` is 0.1 + 0.2.
ADDING = {
    "pytest": (
        "suite_driver.py",
        """class Driver:
    reset = close = add = lambda *_: True
    observe = lambda _: {"sum": 0.1 + 0.2}""",
    ),
    "rust": (
        "suite_driver/mod.rs",
        """pub struct Driver;
        impl Driver {
            pub fn reset(_: &crate::Values) -> Self { Self }
            pub fn add(&self) -> bool { true }
            pub fn observe(&self) -> crate::Values { [("sum".into(), (0.1 + 0.2).into())].into() }
        }""",
    ),
    "junit5": (
        "SuiteDriver.java",
        """class SuiteDriver {
            void reset(Object given) {}
            void close() {}
            boolean add() { return true; }
            java.util.Map<String, Object> observe() { return java.util.Map.of("sum", 0.1 + 0.2); }
        }""",
    ),
    "vitest": (
        "suite_driver.mjs",
        """export class Driver {
            reset() {} close() {} add() { return true; } observe() { return { sum: 0.1 + 0.2 }; }
        }""",
    ),
    "c": (
        "suite_driver.h",
        """static void driver_reset(struct values *now) { (void)now; }
        static bool driver_add(const struct values *old, struct values *now) {
            (void)old; now->sum = 0.1 + 0.2; return true;
        }""",
    ),
}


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
    apt("junit5", "default-jdk-headless")
    python = pip("frameworks", "pytest", "gherkin-official", "openpyxl") / "python"
    modules = npm("vitest", "vitest@3")
    jars = [str(jar) for name in JARS for jar in Path("/usr/share/java").glob(name + ".jar")]
    classes = ":".join([*jars, "."])

    def pytest(folder: Path) -> list[Arg]:
        run(python, "-m", "py_compile", *folder.glob("*.py"))
        return [python, "-m", "pytest", "-q"]

    def rust(folder: Path) -> list[Arg]:
        run("rustc", "--edition", "2021", "--test", "-D", "warnings", "suite.rs", cwd=folder)
        return ["./suite"]

    def junit5(folder: Path) -> list[Arg]:
        run("javac", "-encoding", "UTF-8", "-cp", classes, *folder.glob("*.java"), cwd=folder)
        launcher = "org.junit.platform.console.ConsoleLauncher"
        return ["java", "-cp", classes, launcher, "-c", "SuiteTest", "--fail-if-no-tests"]

    def vitest(folder: Path) -> list[Arg]:
        for file in folder.glob("*.mjs"):
            run("node", "--check", file)
        (folder / "node_modules").symlink_to(modules)
        return [modules / ".bin/vitest", "run"]

    def c(folder: Path) -> list[Arg]:
        run("gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "test_suite.c", cwd=folder)
        return ["./a.out"]

    lending, awkward = env.scratch / "suite.json", env.scratch / "awkward.json"
    env.specwalk("generate", ROOT / "examples/lending/lending.contracts", "-o", lending)
    awkward.write_text(json.dumps(awkward_suite()))

    def export(suite: Path, target: str) -> Path:
        folder = env.scratch / f"{suite.stem}-{target}"
        env.specwalk("export", suite, "--to", target, "--name", "suite", "-o", folder)
        return folder

    builders: list[Callable[[Path], list[Arg]]] = [pytest, rust, junit5, vitest]
    for build in builders:
        target = build.__name__
        shutil.copytree(FIXTURES, env.scratch / f"suite-{target}")
        folder = export(lending, target)
        command = [str(word) for word in build(folder)]
        for fault in "012":
            environment = {**os.environ, "FAULT": fault}
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            expect(f"{target} passes, fault {fault}: {done!r}", done.returncode == 0, fault == "0")
    for build in [*builders, c]:
        build(export(awkward, build.__name__))

    tenths = env.scratch / "tenths.json"
    for expected in (0.3, 0.3000000001):
        step = {"action": "add", "expect": {"values": {"sum": expected}}}
        tenths.write_text(json.dumps({"tests": [{"steps": [step]}]}))
        for build in [*builders, c]:
            target = build.__name__
            shutil.rmtree(env.scratch / f"tenths-{target}", ignore_errors=True)
            folder = export(tenths, target)
            name, driver = ADDING[target]
            (folder / name).write_text(driver)
            done = subprocess.run(list(map(str, build(folder))), cwd=folder, capture_output=True)
            expect(f"{target} finds {expected}: {done!r}", done.returncode == 0, expected == 0.3)

    for suite, scenarios in [(lending, 1), (awkward, 10)]:
        file = export(suite, "gherkin") / "suite.feature"
        feature = json.loads(run(python, "-c", PARSE_GHERKIN, file))["feature"]
        expect("scenarios", len(feature["children"]), scenarios)
    cells = json.loads(run(python, "-c", READ_XLSX, export(awkward, "xlsx") / "suite.xlsx"))
    assert ["=1+1", "s"] in cells and all(kind != "f" for _, kind in cells)
    assert "\n'=1+1," in (export(awkward, "csv") / "suite.csv").read_text()
