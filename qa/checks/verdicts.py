"""One table of systems, judged by `run` and by each exported language's real tool."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any

from qa.checks._frameworks import TARGETS, failures
from qa.checks._scripted import Reply, c_driver, driver
from qa.harness import ROOT, Env, expect, measure

FIXTURES = ROOT / "qa/fixtures/verdicts"
Step = dict[str, Any]


@dataclass
class Case:
    name: str
    passes: bool
    steps: list[Step]
    replies: list[Reply]
    #: A C struct has no place for a name that the suite lacks, or that holds an id.
    fits_c: bool = True


def call(action: str, **inputs: Any) -> Step:
    return {"action": action, "inputs": inputs}


def yes(observed: dict[str, Any] | None = None, **more: Any) -> Reply:
    return {"accepted": True, "observed": observed or {}, **more}


def no(observed: dict[str, Any] | None = None, **more: Any) -> Reply:
    return {**yes(observed, **more), "accepted": False}


def refused(step: Step) -> Step:
    return {**step, "expect": {"accepted": False}}


def counter() -> list[Case]:
    inc, light, thrice = call("Inc"), call("Light", l="l1"), {**call("Inc"), "repeat": 3}
    again = [light, refused(light)]
    return [
        Case("all is right", True, [inc], [yes({"n": 1, "limit": 5, "lit(l1)": False})]),
        Case("wrong start value", False, [inc], [yes({"n": 1, "limit": 9})]),
        Case("unobserved variable", True, [inc], [yes({"limit": 5})]),
        Case("unobserved fact", True, [light], [yes({"n": 0})]),
        Case("nothing observed", True, again, [yes(), no()]),
        Case("unexpected change", False, [inc, inc], [yes({"limit": 5}), yes({"limit": 6})]),
        Case("unexpected fact", False, [inc], [yes({"lit(l1)": True})]),
        Case("fact that the suite lacks", False, [inc], [yes({"lit(l2)": True})], False),
        Case("misspelt name", False, [inc], [yes({"lmit": 5})], False),
        Case("true is not 1", False, [inc], [yes({"n": True})], False),
        Case("2.0 is 2", True, [inc, inc], [yes(), yes({"n": 2.0})]),
        Case("wrong result", False, [light], [yes({"result": 1})]),
        Case("old result", True, again, [yes({"result": 0}), no({"result": 0})]),
        Case("forbidden call accepted", False, again, [yes(), yes()]),
        Case("change in a refusal", False, again, [yes(), no({"n": 1})]),
        Case("repeat", True, [thrice], [yes({"n": n}) for n in (1, 2, 3)]),
        Case("repeat ends wrong", False, [thrice], [yes({"n": n}) for n in (1, 2, 2)]),
        Case("repeat refused midway", False, [thrice], [yes(), no(), yes({"n": 3})]),
    ]


def large() -> list[Case]:
    top = 2**63 - 1
    steps = [call("step", x=top)]
    return [
        Case("large number", True, steps, [yes({"y": top - 1}, sent=str(top))]),
        Case("large number off by one", False, steps, [yes({"y": top})]),
    ]


def terms() -> list[Case]:
    seen: list[tuple[str, bool, dict[str, Any]]] = [
        ("rounded number", True, {"fee": 0.1 + 0.2}),
        ("more than rounding", False, {"fee": 0.3000000001}),
        ("durations in any order", True, {"waits": ["PT90M", "PT24H"]}),
        ("wrong duration", False, {"waits": ["P1D", "PT1H31M"]}),
        ("one item twice", False, {"waits": ["P1D", "P1D"]}),
        ("item too many", False, {"waits": ["P1D", "PT90M", "P1D"]}),
        ("same time", True, {"due": "2024-02-29T10:00:00.000"}),
        ("wrong time", False, {"due": "2024-02-29T10:00:01"}),
        ("time with a zone", False, {"due": "2024-02-29T10:00:00Z"}),
    ]
    steps = [call("decide", size=1)]
    return [Case(name, passes, steps, [yes(values)]) for name, passes, values in seen]


def bank() -> list[Case]:
    open1, open2, close = call("Open", a="a1"), call("Open", a="a2"), call("Close", a="a1")
    listing, claim = [open1, open2, call("Accounts")], call("Claim", j="j1")
    first, second = yes(chosen={"a": "81f3"}), yes(chosen={"a": 7})
    right = {"at": "noon", "fee": 0.1 + 0.2, "all": [7, "81f3"]}

    def listed(name: str, passes: bool, result: dict[str, Any], as_text: bool = False) -> Case:
        return Case(
            name, passes, listing, [first, second, yes({"result": result}, as_text=as_text)]
        )

    def keyed(name: str, passes: bool, balance: int) -> Case:
        replies = [yes({"balance(81f3)": balance}, chosen={"a": "81f3"})]
        return Case(name, passes, [open1], replies, False)

    stand_in = str(900_000_000 + ord("a") * 131 + ord("1"))
    reused = [first, yes(), first, no(sent=stand_in)]
    claims = [claim, call("Claim", j="j2"), refused(claim)]
    j1, j2, j3 = (yes(chosen={"j": j}) for j in ("j1", "j2", "j3"))
    return [
        Case("named refusal", True, [refused(close)], [no(refusal=404, sent=stand_in)]),
        Case("unnamed refusal", True, [refused(close)], [no()]),
        Case("wrong refusal", False, [refused(close)], [no(refusal=409)]),
        Case("id in an input", True, [open1, close], [first, yes(sent="81f3")]),
        Case("no id", False, [open1], [yes()]),
        Case("id in use", False, [open1, open2], [first, first]),
        Case("id free again", True, [open1, close, open2, refused(close)], reused),
        keyed("id in a name", True, 1),
        keyed("wrong value under an id", False, 2),
        listed("open record with a set of ids", True, right),
        listed("the same as JSON text", True, right, as_text=True),
        listed("wrong id in JSON text", False, {**right, "all": [8, "81f3"]}, as_text=True),
        listed("names in place of ids", False, {**right, "all": ["a1", "a2"]}),
        listed("field missing", False, {"all": [7, "81f3"]}),
        Case("the test's choice", True, claims, [j1, j2, no(refusal="Empty")]),
        Case("another allowed choice", True, claims, [j2, j1, no(refusal="Empty")]),
        Case("forbidden choice", False, claims, [j3, j2, no()]),
        Case("same choice twice", False, claims, [j1, j1, no()]),
    ]


MODELS = {
    "counter.contracts": counter(),
    "large.scr": large(),
    "terms.dmn": terms(),
    "bank.contracts": bank(),
}


def through_run(env: Env, model: str, cases: list[Case]) -> Any:
    """Requires each verdict of `run`, and gives the suite, with what it expects filled in."""
    calls, suite, script = (env.scratch / f"{name}.json" for name in ("calls", "suite", "script"))
    calls.write_text(json.dumps({"tests": [{"name": c.name, "steps": c.steps} for c in cases]}))
    named = {".contracts": ["-c", "all-instances"], ".dmn": ["-c", "rows"]}
    criterion = named.get((FIXTURES / model).suffix, [])
    filled = env.report("generate", FIXTURES / model, *criterion, "--extend", calls)
    filled["tests"] = filled["tests"][: len(cases)]
    # An adapter is started again after an error, so each case gets a run of its own.
    for case, test in zip(cases, filled["tests"], strict=True):
        assert not test.get("sketch"), test
        suite.write_text(json.dumps({"tests": [test]}))
        script.write_text(json.dumps(case.replies))
        adapter = f"'{sys.executable}' -S '{FIXTURES}/adapter.py' '{script}'"
        words = ["run", str(FIXTURES / model), str(suite), "--no-shrink", "--adapter", adapter]
        result = env.report(*words, *criterion, code=0 if case.passes else 1)["tests"][0]["result"]
        expect(f"run, {case.name}", result == "error", case.name in ("misspelt name", "no id"))
    return filled


#: For the skeleton of `bank.contracts`: a system that reuses ids, and picks jobs as it likes.
BANK = """
import random

class Adapter(Adapter):
    def reset(self, given):
        self.ids, self.jobs, self.result = set(), ["j1", "j2"], None
    def observe(self):
        return {"result": self.result, **{f"balance({id})": 1 for id in self.ids}}
    def open(self):
        self.ids.add(id := min({1, 2, 3} - self.ids))
        return {"chosen": {"a": id}}
    def close_action(self, a):
        if int(a) not in self.ids:
            return {"refusal": 404}
        self.ids.remove(int(a))
        return True
    def accounts(self):
        shown = sorted(self.ids, reverse=True)[: 1 if FAULTY and not self.jobs else 9]
        self.result = {"all": shown, "fee": 0.3, "more": []}
        return True
    def claim(self):
        random.shuffle(self.jobs)
        return {"chosen": {"j": self.jobs.pop()}} if self.jobs else {"refusal": "Empty"}
"""


def walks(env: Env) -> None:
    """Walks go on from the system's choices, and a failure that needs them is still shrunk."""
    model, file = FIXTURES / "bank.contracts", env.scratch / "bank.py"
    skeleton = env.specwalk("adapter", model, "--lang", "python")
    for faulty in (False, True):
        system = f"{BANK}\nrandom.seed(1)\nFAULTY = {faulty}\n\ndef main("
        file.write_text(skeleton.replace("def main(", system))
        words = ["run", str(model), "--walk", "1000", "--adapter", f"'{sys.executable}' '{file}'"]
        report = json.loads(measure(env.binary, *words, "--format", "json").stdout)
        lengths = {len(test["shrunk"]) for test in report["tests"] if "shrunk" in test}
        expect("errors", report["summary"]["errors"], 0)
        expect("the lengths of the failures", lengths, {5} if faulty else set())
        assert faulty or report["summary"]["steps"] == 1000, report["summary"]


def main(env: Env) -> None:
    walks(env)
    cases = [case for some in MODELS.values() for case in some]
    shapes: dict[str, dict[str, Any]] = {"actions": {}, "variables": {}}
    tests = []
    for model, some in MODELS.items():
        suite = through_run(env, model, some)
        tests += suite["tests"]
        for kind, known in shapes.items():
            known |= suite.get("shapes", {}).get(kind, {})
    for number, test in enumerate(tests):
        test["name"], test["given"]["script"] = f"case {number}", number
    through_exports(env, cases, {"format": 2, "shapes": shapes, "tests": tests})
    print(f"{len(cases)} cases, {sum(case.fits_c for case in cases)} of them in C too")


def through_exports(env: Env, cases: list[Case], suite: dict[str, Any]) -> None:
    scripts, file = [case.replies for case in cases], env.scratch / "suite.json"
    file.write_text(json.dumps(suite))
    for target in TARGETS:
        folder = env.scratch / target
        env.specwalk("export", file, "--to", target, "-o", folder)
        if target == "c":
            name, text = "suite_driver.h", c_driver(scripts, (folder / "test_suite.c").read_text())
        else:
            name, text = driver(target, scripts)
        (folder / name).write_text(text)
        count, failed = failures(target, folder)
        why = {int(re.findall(r"\d+", name)[0]): cause for name, cause in failed.items()}
        wrong = [
            (case.name, why.get(number, "passed"))
            for number, case in enumerate(cases)
            if case.passes == (number in why) and (case.fits_c or target != "c")
        ]
        expect(f"{target}: the tests, and the wrong verdicts", (count, wrong), (len(cases), []))
