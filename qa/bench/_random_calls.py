"""Long random runs, which decide whether a mutant changes behaviour. specwalk has no part in them.

Each run has its own mix of actions and share of refused calls, so that some go deep. Numbers
are often next to one that the run has met, so that some land on a boundary.
"""

import random
from types import ModuleType
from typing import Any

from qa.bench._subjects import Call, Domain, Numbers, Session, Subject


def random_tests(subject: Subject, original: ModuleType, steps: int) -> list[list[Call]]:
    rng = random.Random(0)
    tests = []
    while steps > 0:
        tests.append(random_test(subject, Session(subject, original), rng))
        steps -= len(tests[-1])
    return tests


def random_test(subject: Subject, session: Session, rng: random.Random) -> list[Call]:
    weights = [rng.choice([0.1, 1, 1, 4]) for _ in subject.actions]
    round_numbers = rng.random() < 0.5
    keeps_refusals = rng.choice([0.1, 0.3, 1])
    met: list[float] = []

    def draw(domain: Domain) -> Any:
        if not isinstance(domain, Numbers):
            return rng.choice(domain)
        count = rng.randint(domain.low, domain.high)
        nudge = rng.choice([-1, 0, 0, 0, 0, 1])
        if met and rng.random() < 0.3:
            count = round(abs(rng.choice(met[-4:])) * domain.per_unit) + nudge
        elif round_numbers:
            unit = max(1, domain.high // 10)
            count = round(count / unit) * unit + nudge
        return domain.value(min(max(count, domain.low), domain.high))

    test: list[Call] = []
    for action in rng.choices(list(subject.actions), weights, k=rng.choice([40, 120, 300])):
        inputs = [draw(domain) for domain in subject.actions[action].values()]
        if not subject.assumes(session, action, inputs):
            continue
        accepted, result = session.call(action, inputs)
        # A refused call changes nothing in the original, so it can be left out.
        if accepted or rng.random() < keeps_refusals:
            test.append((action, inputs))
        if accepted:
            results = result.values() if isinstance(result, dict) else [result]
            met += [value for value in (*inputs, *results) if type(value) in (int, float)]
    return test
