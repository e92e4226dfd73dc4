"""How many mutants of two controllers, in ordinary code, the default vectors and runs kill.

A vector puts the controller into its old state and sees every table's value. A run starts afresh
and sees only the controlled variables. Each is measured against random tests that see as much.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from qa.bench._mutation import Program
from qa.bench._replay import cached, kills, report, steps_of
from qa.bench._scoring import Dice, Inputs, Score, print_scores
from qa.harness import ROOT, Env, expect

RANDOM_RUNS, RUN_LENGTH = 300, 200

#: The attributes to set first, and the inputs of each step.
Test = tuple[dict[str, Any], list[list[Any]]]


@dataclass
class Controller:
    """Its attributes have the model's names, in lower case."""

    name: str
    inputs: Inputs
    initial: list[Any]
    controlled: list[str]
    internal: list[str]

    @property
    def source(self) -> Path:
        return ROOT / "qa/systems/scr" / f"{self.name}.py"


FLAG = [False, True]
CONTROLLERS = [
    Controller(
        "pump",
        {
            "Level": range(1001),
            "Heat": range(151),
            "Door": ["Open", "Shut"],
            "Enable": FLAG,
            "Reset": FLAG,
        },
        initial=[400, 20, "Shut", False, False],
        controlled=["Speed", "Alarm", "Ready"],
        internal=["State", "Hot"],
    ),
    Controller(
        "cruise",
        {
            "Ignition": FLAG,
            "Brake": FLAG,
            "Lever": ["Rest", "Set", "Resume", "Cancel"],
            "Speed": range(201),
        },
        initial=[False, False, "Rest", 0],
        controlled=["Throttle", "Lamp", "Chime"],
        internal=["State", "Target"],
    ),
]


def play(seen: list[str], module: ModuleType, test: Test) -> Iterator[object]:
    system, attributes = module.Controller(), [name.lower() for name in seen]
    vars(system).update(test[0])
    for inputs in test[1]:
        system.step(*inputs)
        yield [getattr(system, attribute) for attribute in attributes]


def random_runs(controller: Controller) -> Iterator[Test]:
    """One input changes in a step. Each run changes some more often than others."""
    dice, domains = Dice(controller.source), list(controller.inputs.values())
    for _ in range(RANDOM_RUNS):
        weights = [dice.rng.choice([1, 4, 16]) for _ in domains]
        steps = [controller.initial]
        while len(steps) <= RUN_LENGTH:
            [at] = dice.rng.choices(range(len(domains)), weights)
            value = dice.draw(domains[at])
            if value != steps[-1][at]:
                steps.append([*steps[-1][:at], value, *steps[-1][at + 1 :]])
        yield {}, steps[1:]


def random_vectors(controller: Controller, original: ModuleType) -> Iterator[Test]:
    """Each step of the random runs, from the state that the original was in."""
    for _, steps in random_runs(controller):
        system = original.Controller()
        for inputs in steps:
            yield dict(vars(system)), [inputs]
            system.step(*inputs)


def score(env: Env, controller: Controller, vectors: bool) -> Score:
    source = controller.source
    program = Program(source)
    original = program.load()
    seen = controller.controlled + (controller.internal if vectors else [])
    player = partial(play, seen)
    suite = report(
        env, "generate", source.with_suffix(".scr"), *([] if vectors else ["--sequences"])
    )

    tests: list[Test] = []
    for test in suite["tests"]:
        given = {name.lower(): value for name, value in test["given"].items()}
        steps = steps_of(test)
        inputs = [[step["inputs"][name] for name in controller.inputs] for step in steps]
        tests.append((given if vectors else {}, inputs))
        expected = [[step["expect"]["values"][name] for name in seen] for step in steps]
        expect(f"the original, in {test['name']}", list(player(original, tests[-1])), expected)

    def at_random() -> object:
        drawn = random_vectors(controller, original) if vectors else random_runs(controller)
        return kills(program, player, list(drawn))

    here = Path(__file__)
    code = [here.with_name(f"_{part}.py") for part in ("mutation", "replay", "scoring")]
    name = f"{controller.name}-{'vectors' if vectors else 'runs'}"
    random = cached(name, [source, here, *code], at_random)
    return Score(source.name, program, suite["summary"], kills(program, player, tests), random)


def main(env: Env) -> None:
    for title, vectors in [("Vectors", True), ("Runs, seen at the controlled variables", False)]:
        print(f"{title}:\n")
        print_scores([score(env, controller, vectors) for controller in CONTROLLERS])
