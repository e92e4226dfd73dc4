"""Edge coverage beside GraphWalker 4.3.2's `offline`: steps and time, over several seeds."""

from statistics import median

from qa.graphwalker import RUNS, Peer
from qa.harness import Env, Measurement, measure, table

SEEDS = [1, 2, 3]
GENERATORS = ["random", "quick_random"]
#: The peer may walk for ever. Stopping it by steps, not seconds, gives one result on any machine.
PATIENCE = 5000


def steps(run: Measurement) -> int:
    return run.stdout.count("\n")


def main(env: Env) -> None:
    folder, peer = env.corpus("graphwalker"), Peer()
    rows: list[list[object]] = []
    unfinished, our_total, their_total = 0, 0, 0.0
    for names in RUNS:
        files = [folder / name for name in names]
        options = ["--criterion", "all-edges", "--format", "graphwalker"]
        ours = [measure(env.binary, "generate", *files, *options, "--seed", s) for s in SEEDS]
        assert all(run.code == 0 for run in ours)
        most = max(map(steps, ours))
        limit = max(PATIENCE, 5 * most)
        finished: dict[str, list[Measurement]] = {generator: [] for generator in GENERATORS}
        shown, all_seconds = [], []
        for generator in GENERATORS:
            words = []
            for seed in SEEDS:
                until = f"{generator}(edge_coverage(100) || length({limit}))"
                run = measure(*peer.offline(files, until, "--seed", seed), timeout=60)
                all_seconds.append(run.seconds)
                if run.code == 0 and steps(run) < limit:
                    finished[generator].append(run)
                    words.append(str(steps(run)))
                else:
                    unfinished += 1
                    words.append("failed" if run.code else f">{steps(run) - 1}")
            shown.append(", ".join(words))
        if finished["random"]:
            our_total += most
            their_total += median(map(steps, finished["random"]))
        seconds, peer_seconds = median(run.seconds for run in ours), min(all_seconds)
        times = [f"{seconds * 1000:.1f}", f"{peer_seconds * 1000:.0f}"]
        rows.append([" + ".join(names), most, *shown, *times, f"{peer_seconds / seconds:.0f}x"])
    columns = ["our median ms", "GraphWalker's best ms", "speed"]
    table(["model", "specwalk", *GENERATORS, *columns], rows)
    tried = len(RUNS) * len(SEEDS) * len(GENERATORS)
    print(
        f"\nwhere `random` finished: {our_total} steps against medians of {their_total:.0f}, "
        f"{our_total / their_total:.2f} of them\n"
        f"GraphWalker did not finish {unfinished} of {tried} runs"
    )
