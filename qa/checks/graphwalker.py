"""Other people's GraphWalker models: their counts and verdicts, and agreement with the peers."""

import json
import re
from pathlib import Path
from typing import Any

from qa.graphwalker import RUNS, Peer, lines
from qa.harness import ROOT, Env, expect, run

LOCKER = [ROOT / "examples/locker/kiosk.json", ROOT / "examples/locker/courier.graphml"]

#: A class for each model, whose methods note that they were called.
HARNESS = """
def note(line):
    with open({log!r}, "a") as log:
        print(line, file=log)

for model, names in {names!r}.items():
    def method(line):
        return lambda self: note(line)
    globals()[model] = type(model, (), {{name: method(f"{{model}}.{{name}}") for name in names}})
"""


def main(env: Env) -> None:
    folder, peer = env.corpus("graphwalker"), Peer()
    counts(env, folder)
    bad_input(env)
    shop = [folder / name for name in RUNS[7]]
    for files in [[folder / "petclinic.json"], shop, LOCKER]:
        played_by_altwalker(env, peer, files)
    for files in [[folder / "petclinic.json"], [folder / "keepass-reqtags.graphml"], shop]:
        walked_by_graphwalker(env, peer, files)
    accepted_by_graphwalker(env, peer, folder / "auth.json")


def counts(env: Env, folder: Path) -> None:
    listed = (folder / "SOURCES.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (\S+) \| [PA] \S+ \| (\d+) \| (\d+) \| (\d+) \| (\d+) \|", listed, re.M)
    expect("files listed", len(rows), 12)
    for name, *numbers in rows:
        checked = env.report("check", folder / name)
        found = [checked["stats"][count] for count in ["models", "vertices", "edges", "guards"]]
        expect(f"{name}: counts", found, [int(number) for number in numbers])
        start = []
        if any(finding["code"] == "no-start" for finding in checked["diagnostics"]):
            env.specwalk("generate", folder / name, code=2)
            vertices = re.findall(r"v_\w+", (folder / name).read_text(encoding="utf-8"))
            start = ["--start-element", vertices[0]]
        edges = env.report("generate", folder / name, *start)["criteria"]["all-edges"]
        expect(f"{name}: edges settled", edges["covered"] + edges["infeasible"], found[2])
    print(f"{len(rows)} files give the listed counts, and a verdict for every edge")


def bad_input(env: Env) -> None:
    kiosk, courier = (file.read_text(encoding="utf-8") for file in LOCKER)
    laughs = '<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>\n<graphml'
    for name, text, code, line in [
        ("cut.json", kiosk.replace('"Kiosk",', '"Kiosk"'), "json", 5),
        ("loose.json", kiosk.replace('Id": "v2"', 'Id": "v9"', 1), "unknown-id", 18),
        ("cut.graphml", courier.replace("</node>", "", 1), "xml", 46),
        ("laughs.graphml", courier.replace("<graphml", laughs), "xml", 2),
        ("loose.graphml", courier.replace('target="n1"', 'target="n9"'), "unknown-id", 24),
    ]:
        (env.scratch / name).write_text(text, encoding="utf-8")
        finding = env.report("check", env.scratch / name, code=2)["diagnostics"][0]
        expect(name, (finding["code"], finding["place"]["line"]), (code, line))


def played_by_altwalker(env: Env, peer: Peer, files: list[Path]) -> None:
    place = env.scratch / files[0].stem
    (place / "tests").mkdir(parents=True)
    env.specwalk("generate", *files, "--format", "altwalker", "-o", place / "steps.json")
    steps = [step for step in json.loads((place / "steps.json").read_text()) if step["name"]]
    names: dict[str, list[str]] = {}
    for step in steps:
        names.setdefault(step["modelName"], []).append(step["name"])
    (place / "tests/__init__.py").touch()
    (place / "tests/test.py").write_text(HARNESS.format(log=str(place / "log"), names=names))
    run(peer.altwalker, "walk", "tests", "steps.json", cwd=place)
    suite = env.report("generate", *files)["tests"][0]["steps"]
    named = [step["action"] for step in suite if not step["action"].endswith(".unnamed")]
    expect(f"{files[0].name}: methods called", (place / "log").read_text().split(), named)
    print(f"{files[0].name}: AltWalker played {len(steps)} steps")


def walked_by_graphwalker(env: Env, peer: Peer, files: list[Path]) -> None:
    """Our interpreter must allow the peer's random walk, with the same data at every step."""
    theirs = run(*peer.offline(files, "random(length(150))", "--verbose", "--seed", 1))
    (env.scratch / "walk.txt").write_text(theirs, encoding="utf-8")
    ours = env.specwalk(
        "cover", *files, env.scratch / "walk.txt", "--format", "graphwalker-verbose"
    )
    expect(f"{files[0].name}: the walk", essence(ours), essence(theirs))
    print(f"{files[0].name}: {len(lines(theirs))} steps of GraphWalker's agree")


def accepted_by_graphwalker(env: Env, peer: Peer, file: Path) -> None:
    """The peer must allow our walk, given as a predefined path: it refuses a false guard."""
    ours = env.specwalk("generate", file, "--format", "graphwalker-verbose")
    document = json.loads(file.read_text(encoding="utf-8"))
    edges = [line["currentElementID"] for line in lines(ours)[2::2]]
    document["models"][0]["predefinedPathEdgeIds"] = edges
    fixed = env.scratch / "fixed.json"
    fixed.write_text(json.dumps(document), encoding="utf-8")
    theirs = run(*peer.offline([fixed], "predefined_path(predefined_path)", "--verbose"))
    expect(f"{file.name}: our walk", essence(theirs), essence(ours))
    print(f"{file.name}: GraphWalker takes our {len(lines(ours))} steps")


def essence(text: str) -> list[Any]:
    """Verbose lines without layout, and without the Java object that the peer lists as data."""
    kept = ["modelName", "currentElementID", "currentElementName", "actions"]
    return [
        (
            [line.get(key) for key in kept],
            {k: v for item in line["data"] for k, v in item.items() if not k.endswith("Context")},
        )
        for line in lines(text)
    ]
