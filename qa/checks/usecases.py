"""Other people's use case diagrams: their counts, and a suite for each."""

import csv
import json

from qa.harness import Env, expect

COUNTS = ["actors", "use_cases", "associations", "includes", "extends", "generalizations"]


def main(env: Env) -> None:
    folder = env.corpus("usecase")
    with (folder / "expected.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    expect("diagrams are listed", bool(rows), True)
    for row in rows:
        name = row["file"]
        stats = env.report("check", folder / name)["stats"]
        for count in [*COUNTS, "other_links"]:
            expect(f"{name}: {count}", stats.get(count, 0), int(row[count]))

        generated = env.report("generate", folder / name)
        relationships = sum(int(row[count]) for count in ["associations", "includes", "extends"])
        c1 = generated["criteria"]["all-relationships"]
        expect(f"{name}: settled by c1", c1["covered"] + c1["infeasible"], relationships)
        suite = env.scratch / "suite.json"
        suite.write_text(json.dumps(generated), encoding="utf-8")
        replayed = env.report("cover", folder / name, suite)
        expect(f"{name}: the saved suite", replayed["criteria"], generated["criteria"])
    print(f"{len(rows)} diagrams give the expected counts")
