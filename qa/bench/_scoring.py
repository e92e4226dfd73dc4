"""What the benchmarks of tables share: random inputs, and a score for each suite."""

import ast
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa.bench._mutation import Program
from qa.bench._replay import Kills, killed, print_survivors, share
from qa.harness import table

Inputs = Mapping[str, Sequence[Any]]


class Dice:
    """Draws values. Half of the numbers are next to an end of their range or to a literal."""

    def __init__(self, source: Path) -> None:
        self.rng = random.Random(0)
        nodes = ast.walk(ast.parse(source.read_text()))
        values = (node.value for node in nodes if isinstance(node, ast.Constant))
        self.literals = [value for value in values if type(value) is int]

    def draw(self, domain: Sequence[Any]) -> Any:
        if isinstance(domain, range) and self.rng.random() < 0.5:
            edges = [domain[0], domain[-1], *(n for n in self.literals if n in domain)]
            near = self.rng.choice(edges) + self.rng.randint(-1, 1)
            if near in domain:
                return near
        return self.rng.choice(domain)


@dataclass
class Score:
    name: str
    program: Program
    summary: dict[str, Any]
    suite: Kills
    random: Kills

    def changing(self) -> set[int]:
        return killed(self.suite, self.random)


def print_scores(scores: list[Score]) -> None:
    def row(name: str, some: list[Score]) -> Iterable[object]:
        yield name
        yield sum(len(s.program.mutants) for s in some)
        yield share(sum(len(killed(s.suite)) for s in some), sum(len(s.changing()) for s in some))
        for key in ("tests", "steps", "undecided"):
            yield sum(s.summary[key] for s in some)

    rows = [list(row(score.name, [score])) for score in scores] + [list(row("all", scores))]
    table(["system", "mutants", "killed", "tests", "steps", "undecided"], rows)
    for score in scores:
        print_survivors(score.name, score.program, score.changing() - killed(score.suite))
    print()
