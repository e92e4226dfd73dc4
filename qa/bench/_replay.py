"""Plays tests on a program and on its mutants, in this process, and finds where they part."""

import copy
import hashlib
import json
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from qa.bench._mutation import Mutant, Program
from qa.harness import PEERS, Arg, Env

#: Plays one test on a module, and gives the answer to each step.
Player = Callable[[ModuleType, Any], Iterator[object]]
#: For each mutant, the steps that were played until it showed, or None if it never did.
Kills = list[int | None]


def kills(program: Program, play: Player, tests: Sequence[Any]) -> Kills:
    original = program.load()
    answers = [[copy.copy(answer) for answer in play(original, test)] for test in tests]

    def first_difference(mutant: Mutant) -> int | None:
        steps = 0
        try:
            module = program.load(mutant)
            for test, expected in zip(tests, answers, strict=True):
                for answer, right in zip(play(module, test), expected, strict=True):
                    if answer != right:
                        return steps + 1
                    steps += 1
        except Exception:
            return steps + 1
        return None

    return [first_difference(mutant) for mutant in program.mutants]


def cached(name: str, sources: Iterable[Path], compute: Callable[[], Any]) -> Any:
    """What `compute` gave when the sources were last as they are now."""
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    file = PEERS / "faults" / f"{name}-{digest[:16]}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_suffix(".part")
        unfinished.write_text(json.dumps(compute()))
        unfinished.replace(file)
    return json.loads(file.read_text())


def killed(*all_kills: Kills) -> set[int]:
    """The mutants that any of these kills."""
    return {at for kills in all_kills for at, steps in enumerate(kills) if steps is not None}


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({100 * part / whole:.1f}%)"


def print_survivors(title: str, program: Program, survivors: set[int]) -> None:
    if survivors:
        print(f"\nSurvivors in {title}:")
    for at in sorted(survivors):
        print(f"- {program.mutants[at].description}", flush=True)


def steps_of(test: Any) -> list[Any]:
    """A saved test's steps, with repeats written out."""
    return [step for step in test["steps"] for _ in range(step.get("repeat", 1))]


def report(env: Env, *words: Arg) -> Any:
    """A command's report, even if something is undecided."""
    command = [str(word) for word in (env.binary, *words, "--format", "json")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 3), (command, done.stdout[:2000], done.stderr)
    return json.loads(done.stdout)
