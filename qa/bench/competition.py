"""Every PICT and ACTS model of the CT competition 2022, pairwise, each judged independently."""

from collections import defaultdict

from qa.bench._pict import pict
from qa.checks.pict import competition_model
from qa.harness import Env, measure, table

PICT_SECONDS = 2


def main(env: Env) -> None:
    families: dict[str, list[tuple[int, int | None, float]]] = defaultdict(list)
    for path in sorted(env.corpus("covering/ct-competition-2022/PICT").glob("*.txt")):
        rows = competition_model(env, path, "normal")
        peer = pict(path, 2, PICT_SECONDS)
        seconds = measure(env.binary, "pict", path, "--effort", "first").cpu_seconds
        families[path.stem.rsplit("_", 1)[0]].append((rows, peer.rows if peer else None, seconds))
    columns = ["models", "PICT gives none", "rows where it does", "PICT's", "more than PICT on"]
    table(
        ["family", *columns, "most CPU for a first array"],
        [
            [
                name,
                len(results),
                sum(peer is None for _, peer, _ in results),
                sum(rows for rows, peer, _ in results if peer),
                sum(peer or 0 for _, peer, _ in results),
                sum(rows > peer for rows, peer, _ in results if peer),
                f"{max(seconds for *_, seconds in results):.2f} s",
            ]
            for name, results in families.items()
        ],
    )
