"""The DMN TCK's models: their results, defects and unmatched rules, and the cases we export."""

import itertools
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from qa.harness import ROOT, Env, apt, expect, run

ALL = "rows,boundaries,mcdc"

#: Names and values that need escaping, and a value of each type.
AWKWARD = r"""<definitions xmlns="https://www.omg.org/spec/DMN/20230324/MODEL/">
<itemDefinition name="t">
  <itemComponent name="on"><typeRef>date</typeRef></itemComponent>
  <itemComponent name="n"><typeRef>number</typeRef></itemComponent>
</itemDefinition>
<inputData name="R&amp;D"><variable typeRef="t"/></inputData>
<decision name="&quot;it's&quot; &lt;b&gt;"><decisionTable>
  <input><inputExpression><text>R&amp;D.on</text></inputExpression></input>
  <input><inputExpression><text>R&amp;D.n</text></inputExpression></input>
  <output name="text"/><output name="size"/><output name="wait"/><output name="at"/>
  <rule>
    <inputEntry><text>>= date("2025-01-01")</text></inputEntry>
    <inputEntry><text>>= 0.0000001</text></inputEntry>
    <outputEntry><text>" ]]&gt;&lt;/value>&amp;\r\n\"é "</text></outputEntry>
    <outputEntry><text>10 ** 25 / 3</text></outputEntry>
    <outputEntry><text>duration("PT36H")</text></outputEntry>
    <outputEntry><text>date and time("2025-01-01T10:00:00")</text></outputEntry>
  </rule>
  <rule>
    <inputEntry><text>date("2025-01-01")</text></inputEntry>
    <inputEntry><text>> 0</text></inputEntry>
    <outputEntry/><outputEntry/><outputEntry/><outputEntry/>
  </rule>
</decisionTable></decision>
</definitions>"""


def main(env: Env) -> None:
    apt("libxml2-utils")
    folder = env.corpus("dmn")
    schema = folder / "testCases.xsd"
    listed = facts(folder / "SOURCES.md")
    expect("models", sorted(listed), sorted(own.parent.name for own in folder.glob("*/*.dmn")))
    results = cases = 0
    for name, (overlaps, gap, unmatched) in listed.items():
        model, tests = folder / name / f"{name}.dmn", folder / name / f"{name}-test-01.xml"
        covered = env.report("cover", model, tests, "--criterion", "rows")
        expect(f"{name}: findings", covered["diagnostics"], [])
        results += sum(len(test["steps"][0]["expect"]["values"]) for test in covered["tests"])
        spoil_each_value(env, model, tests)
        cases += export(env, model, schema)
        if overlaps == "not computed":
            continue
        missed = [own["text"] for own in covered["requirements"] if own["verdict"] == "missed"]
        numbers = ", ".join(text.split()[-1] for text in missed)
        expect(f"{name}: unmatched rules", numbers or "none", unmatched)
        defects(env, model, overlaps, gap)
    expect("expected results", results, 43)

    awkward = env.scratch / "awkward.dmn"
    awkward.write_text(AWKWARD, encoding="utf-8")
    for model in [awkward, *sorted((ROOT / "examples").glob("*.dmn"))]:
        cases += export(env, model, schema)
    print(f"{len(listed)} models give all {results} results; {cases} exported cases are valid")


def facts(sources: Path) -> dict[str, list[str]]:
    """For each model, its overlaps, an input in a gap, and the rules that its cases never match."""
    lines = sources.read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line.startswith("| 0")]
    return {row[1]: row[4:7] for row in rows}


def defects(env: Env, model: Path, overlaps: str, gap: str) -> None:
    checked = env.report("check", model)
    if overlaps == "all pairs":
        pairs = itertools.combinations(range(1, checked["stats"]["rules"] + 1), 2)
        overlaps = ", ".join(f"{a}-{b}" for a, b in pairs)
    found = [row[1] for table in checked.get("tables", []) for row in table["rows"]]
    expect(f"{model.name}: overlaps", ", ".join(found) or "none", overlaps)

    gaps = [own["witness"]["values"] for own in checked["diagnostics"] if own["code"] == "gap"]
    expect(f"{model.name}: has a gap", bool(gaps), gap != "none")
    for values in gaps:
        theirs = gap.split(" (")[0].split(", ")
        for inputs in (values.values(), theirs):
            call = ", ".join(
                f"{name} = {str(value).lower() if isinstance(value, bool) else value}"
                for name, value in zip(values, inputs, strict=True)
            )
            story = env.specwalk("simulate", model, stdin=call + "\n")
            expect(f"{model.name}: {call} is in a gap", ": no rule" in story, True)


def spoil_each_value(env: Env, model: Path, tests: Path) -> None:
    """Agreement means something only if every changed result is caught."""
    text, spoilt = tests.read_text(encoding="utf-8"), env.scratch / "spoilt.xml"
    for block in re.finditer("<expected>.*?</expected>", text, re.DOTALL):
        for value in re.finditer("</value>", block[0]):
            at = block.start() + value.start()
            spoilt.write_text(text[:at] + "1" + text[at:], encoding="utf-8")
            codes = [d["code"] for d in env.report("cover", model, spoilt, code=1)["diagnostics"]]
            expect(f"{tests.name}: a wrong value at {at}", codes, ["wrong-expectation"])


def export(env: Env, model: Path, schema: Path) -> int:
    """Exports a full suite, validates it, and reads it back. Returns the number of cases."""
    suite, cases = env.scratch / "suite.json", env.scratch / "cases.xml"
    generated = env.report("generate", model, "--criterion", ALL)
    expect(f"{model.name}: missed", generated["summary"]["missed"], 0)
    env.specwalk("generate", model, "--criterion", ALL, "-o", suite)
    env.specwalk("export", suite, "--to", "dmn-tck", "-o", cases)
    run("xmllint", "--nonet", "--noout", "--schema", schema, cases)
    expect("the model's name", ElementTree.parse(cases).findtext("{*}modelName"), model.name)
    replayed = env.report("cover", model, cases, "--criterion", ALL)
    expect(f"{model.name}: coverage when read back", replayed["criteria"], generated["criteria"])
    expect(f"{model.name}: tests when read back", essence(replayed), essence(generated))
    return len(generated["tests"])


def essence(report: Any) -> list[object]:
    """What a test case must keep. A long number may come back as its digits."""

    def plain(value: Any) -> object:
        if isinstance(value, dict):
            return {name: plain(part) for name, part in value.items()}
        return float(value) if isinstance(value, str) and value.isdigit() else value

    return [
        (test["name"], test["data"], plain(step["inputs"]), plain(step["expect"]))
        for test in report["tests"]
        for step in test["steps"]
    ]
