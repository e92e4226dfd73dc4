"""SCR tables at ten times the size of the paper's flight guidance system. Takes 2 minutes."""

from qa.bench.scr import at_scale
from qa.checks._scr_flight import flight_guidance
from qa.harness import Env


def main(env: Env) -> None:
    model = env.scratch / "flight.scr"
    model.write_text(flight_guidance(10))
    at_scale(env, model)
