"""`run` against the worked examples, against faulty services, and through the skeletons."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

from qa.harness import PEERS, ROOT, Env, expect, run

EXAMPLES = ROOT / "examples"
LENDING = EXAMPLES / "lending/lending.contracts"


def adapter(folder: Path) -> list[str]:
    return ["--adapter", f"'{sys.executable}' '{folder}/adapter.py'"]


def faulty(env: Env, name: str, edits: list[tuple[str, str, str]]) -> Path:
    folder = shutil.copytree(EXAMPLES / "lending", env.scratch / name)
    for file, old, new in edits:
        text = (folder / file).read_text()
        assert old in text, old
        (folder / file).write_text(text.replace(old, new))
    return Path(folder)


def main(env: Env) -> None:
    # The check `manual` runs the default suites of the other two.
    walk = ["--walk", "500", "--jobs", "2"]
    for name, more in [("files", []), ("files", walk), ("lending", walk), ("shop", walk)]:
        words = ["run", f"{EXAMPLES}/{name}/{name}.contracts", *adapter(EXAMPLES / name)]
        summary = env.report(*words, *more)["summary"]
        expect(f"{name} {more}", summary["passed"], summary["tests"])

    anyone = ("service.py", " AND :member IN members", "")
    loses = ("service.py", "SET shelved = 1, holder", "SET holder")
    blind = ("adapter.py", '"observed": observe(port)', '"observed": {}')
    for index, (edits, longest) in enumerate([([anyone], 2), ([loses], 3), ([loses, blind], 4)]):
        folder, junit = faulty(env, f"fault{index}", edits), env.scratch / "junit.xml"
        words = ["run", str(LENDING), *adapter(folder), "--junit", str(junit)]
        for more in [[], ["--walk", "300", "--fail-fast"]]:
            failed = [t for t in env.report(*words, *more, code=1)["tests"] if "shrunk" in t]
            assert failed and all(len(test["shrunk"]) <= longest for test in failed), failed
            expect("JUnit", len(ElementTree.parse(junit).findall(".//failure")), len(failed))

    for language in ["python", "node", "rust"]:
        env.specwalk("adapter", LENDING, "--lang", language, "-o", env.scratch / language)
    target = PEERS / "adapter-target"
    run("cargo", "build", "--target-dir", target, cwd=env.scratch / "rust")
    for command in [
        f"'{sys.executable}' '{env.scratch}/python/adapter.py'",
        f"node '{env.scratch}/node/adapter.mjs'",
        f"'{target}/debug/adapter'",
    ]:
        report = env.report("run", LENDING, "-c", "all-instances", "--adapter", command)
        assert report["summary"]["passed"] == 1 and "observed nothing" in report["notes"][0]
