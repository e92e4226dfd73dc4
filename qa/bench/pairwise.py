"""Pairwise arrays for the Cohen and IBM models, against PICT and the best-known sizes."""

from qa.bench._pict import Result, best_known, ours, pict
from qa.harness import Env, table


def main(env: Env) -> None:
    best = best_known(env, 2)
    results: dict[str, list[Result]] = {"PICT": [], "first": [], "normal": []}
    for model in best:
        peer = pict(model, 2, 60)
        assert peer, f"PICT gives no array for {model}"
        results["PICT"].append(peer)
        for effort in ("first", "normal"):
            rows, done = ours(env, model, 2, "--effort", effort)
            results[effort].append(Result(rows, done.seconds, done.cpu_seconds))
    table(
        ["model", "best known", *results],
        [
            [
                model.stem,
                size,
                *(f"{own[n].rows} in {own[n].seconds:.3f} s" for own in results.values()),
            ]
            for n, (model, size) in enumerate(best.items())
        ],
    )
    print(f"\nThe best-known sizes total {sum(best.values())}.\n")
    seconds = {name: sum(result.seconds for result in own) for name, own in results.items()}
    cpu = {name: sum(result.cpu_seconds for result in own) for name, own in results.items()}
    table(
        ["", "rows", "at or under the best known", "seconds", "÷ PICT", "of CPU", "÷ PICT"],
        [
            [
                name,
                sum(result.rows for result in own),
                sum(result.rows <= size for result, size in zip(own, best.values(), strict=True)),
                f"{seconds[name]:.2f}",
                f"{seconds[name] / seconds['PICT']:.2f}",
                f"{cpu[name]:.2f}",
                f"{cpu[name] / cpu['PICT']:.2f}",
            ]
            for name, own in results.items()
        ],
    )
