"""How many mutants of two sets of business rules, in ordinary code, the default suite kills."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from qa.bench._mutation import Program
from qa.bench._replay import cached, kills, report
from qa.bench._scoring import Dice, Inputs, Score, print_scores
from qa.harness import ROOT, Env, expect

RANDOM_CALLS = 30_000
SYSTEMS: dict[str, Inputs] = {
    "loan": {
        "Age": range(121),
        "Score": range(300, 851),
        "Employed": [False, True],
        "Amount": range(500, 100_001),
    },
    "insurance": {
        "Age": range(17, 100),
        "Car": ["small", "family", "sports"],
        "Claims": range(10),
        "Miles": range(50_001),
    },
}


def play(module: ModuleType, calls: list[list[Any]]) -> Iterator[object]:
    return (module.decide(*inputs) for inputs in calls)


def score(env: Env, name: str, inputs: Inputs) -> Score:
    source = ROOT / "qa/systems/dmn" / f"{name}.py"
    program, suite = Program(source), report(env, "generate", source.with_suffix(".dmn"))
    steps = [step for test in suite["tests"] for step in test["steps"]]
    calls = [[step["inputs"][each] for each in inputs] for step in steps]
    expected = [step["expect"]["values"] for step in steps]
    expect(f"{name}: the original", list(play(program.load(), calls)), expected)

    def at_random() -> object:
        dice = Dice(source)
        drawn = [[dice.draw(domain) for domain in inputs.values()] for _ in range(RANDOM_CALLS)]
        return kills(program, play, [drawn])

    here = Path(__file__)
    code = [here.with_name(f"_{part}.py") for part in ("mutation", "replay", "scoring")]
    random = cached(name, [source, here, *code], at_random)
    return Score(source.name, program, suite["summary"], kills(program, play, [calls]), random)


def main(env: Env) -> None:
    print_scores([score(env, name, inputs) for name, inputs in SYSTEMS.items()])
