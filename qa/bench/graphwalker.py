"""Edge coverage beside GraphWalker 4.3.2's `offline`: steps and time, over several seeds."""

from statistics import median

from qa.graphwalker import RUNS, Peer
from qa.harness import Env, Measurement, measure, table

SEEDS = [1, 2, 3]
GENERATORS = ["random", "quick_random"]
PATIENCE = 20


def steps(run: Measurement) -> int | None:
    return run.stdout.count("\n") if run.code == 0 else None


def main(env: Env) -> None:
    folder, peer = env.corpus("graphwalker"), Peer()
    rows: list[list[object]] = []
    unfinished, our_total, their_total = 0, 0, 0.0
    for names in RUNS:
        files = [folder / name for name in names]
        options = ["--criterion", "all-edges", "--format", "graphwalker"]
        ours = [measure(env.binary, "generate", *files, *options, "--seed", s) for s in SEEDS]
        assert all(run.code == 0 for run in ours)
        most = max(steps(run) or 0 for run in ours)
        theirs = [
            [
                measure(
                    *peer.offline(files, f"{generator}(edge_coverage(100))", "--seed", seed),
                    timeout=PATIENCE,
                )
                for seed in SEEDS
            ]
            for generator in GENERATORS
        ]
        finished = [run for runs in theirs for run in runs if run.code == 0]
        unfinished += len(SEEDS) * len(GENERATORS) - len(finished)
        random = [steps(run) or 0 for run in theirs[0] if run.code == 0]
        if random:
            our_total, their_total = our_total + most, their_total + median(random)
        seconds = median(run.seconds for run in ours)
        peer_seconds = median(run.seconds for run in finished) if finished else PATIENCE
        shown = [", ".join(str(steps(run) or "none") for run in runs) for runs in theirs]
        times = [f"{seconds * 1000:.1f}", f"{peer_seconds * 1000:.0f}"]
        rows.append([" + ".join(names), most, *shown, *times, f"{peer_seconds / seconds:.0f}x"])
    table(["model", "specwalk", *GENERATORS, "specwalk ms", "GraphWalker ms", "speed"], rows)
    tried = len(RUNS) * len(SEEDS) * len(GENERATORS)
    print(
        f"\nwhere `random` finished: {our_total} steps against medians of {their_total:.0f}, "
        f"{our_total / their_total:.2f} of them\n"
        f"GraphWalker did not finish {unfinished} of {tried} runs"
    )
