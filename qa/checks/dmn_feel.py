"""Random expressions and unary tests get the same values from feelin, bpmn.io's FEEL engine."""

import json
import random
from xml.sax.saxutils import escape

from qa.harness import Env, expect, npm, run

EXPRESSIONS = 400
CELLS = 200

PEER = """
import { readFileSync } from "node:fs";
import { evaluate, unaryTest } from "feelin";
const { expressions, cells, inputs } = JSON.parse(readFileSync(0, "utf8"));
const passes = (cell, given) => unaryTest(cell, { ...given, "?": given.x }).value === true;
console.log(JSON.stringify(inputs.map((given) => ({
  ...Object.fromEntries(expressions.map((text, n) => [`e${n}`, evaluate(text, given).value])),
  cells: cells.flatMap((cell, n) => (passes(cell, given) ? [n] : [])),
}))));
"""


def number(rng: random.Random, depth: int) -> str:
    """Halves and small whole numbers, on which the peer's binary floats are exact."""
    if depth == 0:
        return rng.choice(["x", "Net Pay", "0", "1", "2", "3", ".5", "-1"])
    a, b = number(rng, depth - 1), number(rng, depth - 1)
    return rng.choice(
        [
            f"{a} + {b}",
            f"{a} - {b}",
            f"{a} * {b}",
            f"{a} / 2",
            f"({a}) ** 2",
            f"-({a})",
            f"max({a}, {b})",
            f"min({a}, {b})",
            f"abs({a})",
            f"(if {truth(rng, depth - 1)} then {a} else {b})",
        ]
    )


def truth(rng: random.Random, depth: int) -> str:
    if depth == 0:
        relation = rng.choice(["<", "<=", "=", "!=", ">=", ">"])
        return rng.choice(["true", "false", f"x {relation} {number(rng, 0)}", f's {relation} "m"'])
    a, b = truth(rng, depth - 1), truth(rng, depth - 1)
    return rng.choice(
        [
            f"{a} and {b}",
            f"{a} or {b}",
            f"not({a})",
            f"({a} or null)",
            f"({a} and null)",
            f"{number(rng, depth - 1)} < {number(rng, depth - 1)}",
            f"(x in ({test(rng)}, {test(rng)}))",
            f"(x between {rng.randint(-1, 1)} and {rng.randint(1, 3)})",
        ]
    )


def test(rng: random.Random) -> str:
    low, high = rng.randint(-1, 1), rng.randint(2, 3)
    interval = f"{rng.choice('[(]')}{low}..{high}{rng.choice('])[')}"
    return rng.choice([interval, f"{rng.choice(['<', '<=', '>', '>=', ''])} {number(rng, 0)}"])


def cell(rng: random.Random) -> str:
    tests = ", ".join(test(rng) for _ in range(rng.randint(1, 3)))
    return rng.choice([tests, tests, f"not({tests})"])


def model(expressions: list[str], cells: list[str]) -> str:
    def text(tag: str, feel: object) -> str:
        return f"<{tag}><text>{escape(str(feel))}</text></{tag}>"

    parts = ['<definitions xmlns="https://www.omg.org/spec/DMN/20230324/MODEL/">']
    for name, kind in [("x", "number"), ("Net Pay", "number"), ("s", "string")]:
        parts.append(f'<inputData name="{name}"><variable typeRef="{kind}"/></inputData>')
    for n, feel in enumerate(expressions):
        parts.append(f'<decision name="e{n}">{text("literalExpression", feel)}</decision>')
    parts.append('<decision name="cells"><decisionTable hitPolicy="RULE ORDER">')
    parts.append(f"<input>{text('inputExpression', 'x')}</input><output/>")
    for n, feel in enumerate(cells):
        parts.append(f"<rule>{text('inputEntry', feel)}{text('outputEntry', n)}</rule>")
    return "\n".join([*parts, "</decisionTable></decision></definitions>"])


def main(env: Env) -> None:
    rng = random.Random(1)
    expressions = [rng.choice([number, truth])(rng, rng.randint(1, 3)) for _ in range(EXPRESSIONS)]
    cells = [cell(rng) for _ in range(CELLS)]
    inputs = [
        {"x": x, "Net Pay": rng.randint(-2, 3), "s": rng.choice("amz")}
        for x in (-2, -1, 0, 0.5, 1, 2, 2.5, 3, 4)
    ]
    question = json.dumps({"expressions": expressions, "cells": cells, "inputs": inputs})
    folder = npm("feelin", "feelin@8.2.0").parent
    answers = json.loads(run("node", "--input-type=module", "-e", PEER, stdin=question, cwd=folder))
    steps = [
        {"action": "decide", "inputs": given, "expect": {"values": values}}
        for given, values in zip(inputs, answers, strict=True)
    ]
    dmn, suite = env.scratch / "random.dmn", env.scratch / "peer.json"
    dmn.write_text(model(expressions, cells), encoding="utf-8")
    suite.write_text(json.dumps({"tests": [{"steps": [step]} for step in steps]}), encoding="utf-8")
    expect("findings", env.report("cover", dmn, suite)["diagnostics"], [])
    print(f"{(EXPRESSIONS + CELLS) * len(inputs)} values agree with feelin's")
