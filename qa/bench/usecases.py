"""How use case coverage scales: with the model's size, and not with its number of paths."""

import json
import random
from itertools import product
from pathlib import Path

from qa.harness import Env, Measurement, expect, measure, table

DEPTH = 10
RUNS = 3
CRITERIA = {"c1": "all-relationships", "c2": "all-extended-combinations"}


def layered(size: int, tangled: bool) -> str:
    """Use cases in layers, so that includes go `DEPTH` deep.

    Each includes two of the next layer, and every other one has three extensions there, of which
    two exclude each other. The model falls into subsystems of 100 use cases unless it is `tangled`:
    then calls go anywhere in the next layer, and every test must run much of the whole model.
    """
    width = size // DEPTH
    span = width if tangled else 10
    rng = random.Random(0)
    text = []
    for layer in range(DEPTH):
        for column in range(width):
            first = column - column % span
            below = [f"U{layer + 1}x{first + n}" for n in rng.sample(range(span), 5)]
            flow = f"action(step {layer} {column});"
            if layer + 1 < DEPTH:
                flow += f" inclusion({below[0]}); inclusion({below[1]});"
            if layer + 1 < DEPTH and column % 2 == 0:
                for state, other in zip(["red", "green", "late"], below[2:], strict=True):
                    flow += f" if({state}) {{ extension({other}); }}"
            text.append(
                f"use_case_name(U{layer}x{column}); actors({'User' if layer == 0 else ''});\n"
                "initial_states({blue, red, green}, {early, late});\n"
                f"actions_stream({flow});\n"
            )
    return "".join(text)


def fastest(env: Env, *args: str | Path) -> Measurement:
    return min((measure(env.binary, *args) for _ in range(RUNS)), key=lambda run: run.seconds)


def main(env: Env) -> None:
    model, saved = env.scratch / "model.usecases", env.scratch / "report.json"
    rows = []
    for tangled, command, label in product([False, True], ["cover", "generate"], CRITERIA):
        figures = []
        for size in [100, 1000]:
            model.write_text(layered(size, tangled))
            run = fastest(env, command, model, "--criterion", CRITERIA[label], "-o", saved)
            expect("exit code", run.code, 0)
            figures.append((run.seconds, run.megabytes, saved.stat().st_size / 1e6))
        cells = [
            f"{small:.{digits}f} to {large:.{digits}f} (x{large / small:.0f})"
            for small, large, digits in zip(figures[0], figures[1], [3, 0, 2], strict=True)
        ]
        rows.append(["tangled" if tangled else "subsystems", f"{command} {label}", *cells])
    print("From 100 to 1,000 use cases; `cover` has no tests, so it searches for every requirement")
    table(["model", "job", "seconds", "peak MB", "output MB"], rows)

    diagram = env.scratch / "forty.puml"
    links = "".join(f"(E{n}) ..> (Base) : <<extend>>\n" for n in range(40))
    diagram.write_text(f"@startuml\nUser --> (Base)\n{links}@enduml\n")
    refused = fastest(env, "generate", diagram, "--criterion", CRITERIA["c2"])
    expect("c2 on 40 extensions", refused.code, 2)
    paired = fastest(env, "generate", diagram, "--criterion", "pairwise", "--format", "json")
    summary = json.loads(paired.stdout)["summary"]
    print(
        f"40 extensions: c2 is refused in {refused.seconds:.3f} s; pairwise covers "
        f"{summary['covered']} requirements with {summary['tests']} tests in {paired.seconds:.3f} s"
    )
