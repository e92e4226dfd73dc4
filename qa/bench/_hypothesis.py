"""Prints the calls that a RuleBasedStateMachine makes on a system: `NAME SEED STEPS`.

It has a rule for each action, and Hypothesis's default of up to 50 steps to a test.
"""

import importlib
import json
import os
import sys
from typing import Any

from qa.bench._subjects import Call, Domain, Numbers, Session, subject_named

# Only this script's own environment has Hypothesis, so the type checker cannot import it.
hypothesis = importlib.import_module("hypothesis")
stateful = importlib.import_module("hypothesis.stateful")
strategies = importlib.import_module("hypothesis.strategies")

subject, seed, budget = subject_named(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
module = importlib.import_module(f"qa.systems.contracts.{subject.name}")
tests: list[list[Call]] = []


def strategy(domain: Domain) -> Any:
    if isinstance(domain, Numbers):
        return strategies.integers(domain.low, domain.high).map(domain.value)
    return strategies.sampled_from(domain)


def start(machine: Any) -> None:
    stateful.RuleBasedStateMachine.__init__(machine)
    if sum(map(len, tests)) >= budget:
        print(json.dumps(tests), flush=True)
        # Hypothesis would take any exception for a failure.
        os._exit(0)
    machine.session = Session(subject, module)
    tests.append([])


def rule(action: str) -> Any:
    parameters = subject.actions[action]

    def call(machine: Any, **drawn: Any) -> None:
        inputs = [drawn[name] for name in parameters]
        if subject.assumes(machine.session, action, inputs):
            machine.session.call(action, inputs)
            tests[-1].append((action, inputs))

    call.__name__ = action
    return stateful.rule(**{name: strategy(domain) for name, domain in parameters.items()})(call)


members = {action: rule(action) for action in subject.actions} | {"__init__": start}
machine = type("Machine", (stateful.RuleBasedStateMachine,), members)
settings = hypothesis.settings(
    max_examples=budget,
    database=None,
    deadline=None,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)
stateful.run_state_machine_as_test(hypothesis.seed(seed)(machine), settings=settings)
