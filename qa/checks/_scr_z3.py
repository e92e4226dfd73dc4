"""Compares the answers in an exported SMT-LIB script with Z3's."""

import re
from pathlib import Path

from qa.harness import pip


def z3() -> Path:
    return pip("z3", "z3-solver") / "z3"


def own_answers(script: str) -> list[str]:
    """Each `sat` or `unsat`, and each optimum, as the script's comments give them."""
    return re.findall(r"^\((?:check-sat|get-value .*)\) ; (.*)$", script, re.MULTILINE)


def z3_answers(output: str) -> list[str]:
    answers = []
    for verdict, values in re.findall(
        r"^(sat|unsat|unknown)$|^(\(\((?s:.*?)\)\))$(?!\n )", output, re.M
    ):
        plain = re.sub(r"\(ite t\d+ 1 0\)|\(t\d+", "", values).replace("(- ", "-")
        answers.append(verdict or " ".join(re.findall(r"-?\d+", plain)))
    return answers


def disagreements(script: str, output: str) -> list[tuple[int, str, str]]:
    """Among the answers that Z3 gave."""
    pairs = enumerate(zip(own_answers(script), z3_answers(output), strict=False))
    return [(number, own, other) for number, (own, other) in pairs if own != other]
