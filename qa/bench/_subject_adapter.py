"""An adapter for a system, or for one of its mutants: `NAME [MUTANT]`."""

import importlib
import json
import sys
from typing import Any

from qa.bench._mutation import Program
from qa.bench._subjects import method_name, subject_named
from qa.systems.refusal import Refused

subject = subject_named(sys.argv[1])
if len(sys.argv) > 2:
    program = Program(subject.source)
    module = program.load(program.mutants[int(sys.argv[2])])
else:
    module = importlib.import_module(f"qa.systems.contracts.{subject.name}")


def step(system: object, action: str, inputs: dict[str, Any]) -> dict[str, Any]:
    method, parameters = getattr(system, method_name(action)), subject.actions[action]
    try:
        if action in subject.creators:
            return {"accepted": True, "chosen": dict.fromkeys(parameters, method())}
        result = method(*(inputs[name] for name in parameters))
    except Refused as refusal:
        return {"accepted": False} | ({"refusal": refusal.args[0]} if refusal.args[0] else {})
    returns = method.__annotations__["return"] is not None
    return {"accepted": True, "observed": {"result": result} if returns else {}}


for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "reset":
        system = getattr(module, subject.class_name)()
        print('{"ok": true}', flush=True)
    else:
        reply = step(system, request["action"], request["inputs"])
        print(json.dumps(reply, default=sorted), flush=True)
