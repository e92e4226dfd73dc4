"""How long `--time-limit` and Ctrl-C take to end a command, with its report written.

The models are the large ones of `bench natural`, and are selected in the same way. The delays are
by the clock, so the machine must be idle. An empty cell means that the command had ended by then.
"""

import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from qa.bench.natural import TIMEOUT, models
from qa.harness import Env, measure, table

#: Seconds after the start. The stages of a command that run then differ.
MOMENTS = [0.3, 1.5, 5]


def after_limit(env: Env, command: str, model: Path, moment: float) -> float | None:
    done = measure(env.binary, command, model, "--time-limit", str(moment), timeout=TIMEOUT)
    return done.seconds - moment if done.seconds > moment else None


def after_interrupt(env: Env, command: str, model: Path, moment: float) -> float | None:
    quiet = subprocess.DEVNULL
    with subprocess.Popen([env.binary, command, model], stdout=quiet, stderr=quiet) as child:
        try:
            child.wait(moment)
        except subprocess.TimeoutExpired:
            start = time.perf_counter()
            child.send_signal(signal.SIGINT)
            try:
                child.wait(TIMEOUT)
            except subprocess.TimeoutExpired:
                child.kill()
            return time.perf_counter() - start
    return None


def main(env: Env) -> None:
    ways = {"limit": after_limit, "Ctrl-C": after_interrupt}
    trials = [(command, way) for command in ["check", "generate"] for way in ways]

    def rows() -> Iterator[list[str]]:
        for name, _, model in models(env.scratch, [10]):
            row = [name]
            for command, way in trials:
                delays = [ways[way](env, command, model, moment) for moment in MOMENTS]
                worst = max((delay for delay in delays if delay is not None), default=None)
                row.append("" if worst is None else f"{worst:.2f}")
            yield row

    table(["model", *(f"`{command}`, {way}" for command, way in trials)], rows())
