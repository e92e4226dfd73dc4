"""Real PICT models and the CT competition's: valid, complete, and no more rows than PICT gives."""

import csv
from pathlib import Path

from qa.checks._arrays import Model, tabbed
from qa.harness import ROOT, Env, expect

#: Where PICT gives no array, its size once the file is saved as UTF-8.
TRANSCODED = {"real/real102.txt": ("windows-1252", 67)}


def main(env: Env) -> None:
    real_models(env)
    the_judge_is_strict(env)
    command_line(env)
    # The benchmark `competition` takes them all, at the normal effort.
    for path in sorted(env.corpus("covering/ct-competition-2022/PICT").glob("*.txt"))[::5]:
        competition_model(env, path, "first")


def real_models(env: Env) -> None:
    folder, ours, theirs = env.corpus("pict"), 0, 0
    with (folder / "pict-results.tsv").open() as file:
        results = list(csv.DictReader(file, delimiter="\t"))
    for result in results:
        encoding, most = TRANSCODED.get(result["model"], ("utf-8", int(result["rows"] or 0)))
        path, code = folder / result["model"], 0 if most else int(result["exit_code"])
        table = tabbed(env.specwalk("pict", path, "--encoding", encoding, code=code))
        if most:
            Model(path, encoding).judge(table, 2)
            expect(
                f"{path}: {len(table) - 1} rows are at most {most}", len(table) <= most + 1, True
            )
            ours, theirs = ours + len(table) - 1, theirs + most
    print(f"{len(results)} models: {ours} rows, where PICT gives {theirs}")

    for path in sorted(folder.glob("*/*.seed")):
        model, seeds = path.with_suffix(".in"), tabbed(path.read_text())
        table = tabbed(env.specwalk("pict", model, f"/e:{path}"))
        Model(model).judge(table, 2)
        expect("the seed rows", table[: len(seeds)], seeds)


def competition_model(env: Env, path: Path, effort: str) -> int:
    """Judges a PICT model's array and its ACTS twin's first one, and returns the former's size."""
    model = Model(path)
    table = tabbed(env.specwalk("pict", path, "--effort", effort))
    model.judge(table, 2)
    twin = path.parent.parent / "ACTS" / path.name
    text = env.specwalk("generate", twin, "--notation=acts", "--format=csv", "--effort=first")
    rows = [row[1:] for row in csv.reader(text.splitlines())]
    model.judge(rows, 2)
    return len(table) - 1


def the_judge_is_strict(env: Env) -> None:
    path = ROOT / "examples/printer.pict"
    model, table = Model(path), tabbed(env.specwalk("pict", path))

    model.judge(table, 2)
    damaged = [table[:n] + table[n + 1 :] for n in range(1, len(table))]
    for rows in [*damaged, [*table, ["Envelope", "two", "1", "grey"]]]:
        try:
            model.judge(rows, 2)
        except AssertionError:
            continue
        raise AssertionError(f"the judge accepts {rows}")


def command_line(env: Env) -> None:
    path = env.corpus("pict/samples/machine.txt")
    statistics = "Combinations:   188\nGenerated tests:120\nGeneration time:0:00:0"
    expect("the statistics", env.specwalk("pict", path, "-S")[:-2], statistics)
    for options, code in [
        (["/q"], 3),
        (["/o:0"], 3),
        (["/c", "-c"], 3),
        (["/o:3"], 4),
        (["/e:?"], 6),
    ]:
        env.specwalk("pict", path, *options, code=code)
    env.specwalk("pict", env.scratch / "missing.txt", code=4)
    link = env.scratch / "pict"
    link.symlink_to(env.binary)
    linked = Env(link, env.scratch, None).specwalk(path, "/r:7")
    expect("a link's rows", linked, env.specwalk("pict", path, "-r:7"))
