"""The real tools that build and run exported tests, which are named `suite`."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from qa.harness import Arg, apt, npm, pip, run

TARGETS = ["pytest", "rust", "junit5", "vitest", "c"]
JARS = ["junit-jupiter*", "junit-platform*", "opentest4j*", "apiguardian*", "picocli*"]
JARS += ["univocity*", "open-test-reporting*"]
#: A JVM that starts sooner.
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def python() -> Path:
    return pip("frameworks", "pytest", "gherkin-official", "openpyxl") / "python"


def build(target: str, folder: Path) -> list[str]:
    """Compiles the tests, and gives the command that runs them in `folder`."""
    command: list[Arg]
    if target == "pytest":
        run(python(), "-m", "py_compile", *folder.glob("*.py"))
        command = [python(), "-m", "pytest", "-q", "--tb=line", "--junitxml=TEST-results.xml"]
    elif target == "rust":
        run("rustc", "--edition", "2021", "--test", "-D", "warnings", "suite.rs", cwd=folder)
        command = ["./suite"]
    elif target == "junit5":
        apt("junit5", "default-jdk-headless")
        jars = [str(jar) for name in JARS for jar in Path("/usr/share/java").glob(name + ".jar")]
        classes = ["-cp", ":".join([*jars, "."])]
        quick = [f"-J{option}" for option in QUICK]
        run("javac", *quick, "-encoding", "UTF-8", *classes, *folder.glob("*.java"), cwd=folder)
        command = ["java", *QUICK, *classes, "org.junit.platform.console.ConsoleLauncher"]
        command += ["-c", "SuiteTest", "--fail-if-no-tests", "--reports-dir=.", "--details=summary"]
    elif target == "vitest":
        for file in folder.glob("*.mjs"):
            run("node", "--check", file)
        modules = npm("vitest", "vitest@3")
        (folder / "node_modules").symlink_to(modules)
        # The tests must bring their own timeouts.
        command = [modules / ".bin/vitest", "run", "--testTimeout=1", "--reporter=junit"]
        command += ["--outputFile=TEST-results.xml"]
    else:
        run("gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "test_suite.c", cwd=folder)
        command = ["./a.out"]
    return [str(word) for word in command]


def failures(target: str, folder: Path) -> tuple[int, dict[str, str]]:
    """How many tests ran, and why each one failed, by the framework's name for it."""
    command = build(target, folder)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if target == "rust":
        count = len(re.findall(r"(?m)^test \S+ \.\.\. (?:ok|FAILED)$", done.stdout))
        failed = dict(re.findall(r"(?s)---- (\S+) stdout ----(.*?)(?=\n----|\Z)", done.stdout))
    elif target == "c":
        count = sum(map(int, re.findall(r"(\d+) tests, ", done.stdout)))
        failed = dict(re.findall(r"FAILED (.*), (step .*)", done.stdout))
    else:
        files = folder.glob("TEST-*.xml")
        cases = [case for file in files for case in ElementTree.parse(file).iter("testcase")]
        faults = ((case, fault) for case in cases for fault in case)
        count = len(cases)
        failed = {
            case.attrib["name"]: fault.get("message") or fault.tag
            for case, fault in faults
            if fault.tag in ("failure", "error")
        }
    assert count and (done.returncode == 0) == (not failed), f"{target}: {done!r}"[-4000:]
    return count, failed
