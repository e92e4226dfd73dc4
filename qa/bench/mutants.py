"""How many of mutmut's mutants of the example shop each criterion kills, beside random walks."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from qa.harness import ROOT, Env, pip, run, table

SHOP = ROOT / "examples/shop"
CRITERIA = ["default", "all-instances", "all-preconditions", "robustness", "boundaries", "mcdc"]
SEEDS = 3
#: A mutant counts as changing behaviour if any suite here kills it, or a walk this long does.
LONG_WALK = 30_000

MUTATE = """
import json, sys, mutmut
source = open(sys.argv[1]).read()
ids = mutmut.list_mutations(mutmut.Context(source=source))
print(json.dumps([mutmut.mutate(mutmut.Context(source=source, mutation_id=i))[0] for i in ids]))
"""

# One process plays every suite against one mutant, since starting Python is most of the cost.
PLAY = """
import decimal, io, json, re, sys
sys.stdin = io.StringIO()
def kills(suite):
    try:
        import adapter
        for test in json.load(open(suite), parse_float=decimal.Decimal)["tests"]:
            shop, state, ids = adapter.reset(test["given"]), dict(test["given"]), {}
            for step in test["steps"]:
                inputs = {k: ids.get(v, v) for k, v in step["inputs"].items()}
                expect = step["expect"]
                if step["action"] == "Open":
                    del inputs["o"]
                reply = adapter.step(shop, step["action"], inputs)
                if "chosen" in reply:
                    ids[step["inputs"]["o"]] = reply["chosen"]["o"]
                names = {id: name for name, id in ids.items()}
                state.pop("result", None)
                state.update(expect["values"])
                for key, value in reply["observed"].items():
                    key = re.sub(r"\\w+", lambda word: names.get(word[0], word[0]), key)
                    if value != state.get(key, False) and (key != "result" or key in state):
                        return True
                if any(reply.get(k) != expect.get(k) for k in ["accepted", "refusal"]):
                    return True
    except Exception:
        return True
    return False
killed = [kills(suite) for suite in sys.argv[2:]]
print(json.dumps([any(killed) or kills(sys.argv[1]), *killed]))
"""


def main(env: Env) -> None:
    model, original = SHOP / "shop.contracts", (SHOP / "shop.py").read_text()
    python = pip("mutmut", "mutmut==2.5.1") / "python"
    mutants = json.loads(run(python, "-c", MUTATE, SHOP / "shop.py"))

    def walk(steps: int, seed: int, length: int) -> Path:
        file, command = env.scratch / f"walk-{steps}-{seed}.json", f"'{sys.executable}' adapter.py"
        words = ["--walk", str(steps), "--seed", str(seed), "--max-length", str(length)]
        run(env.binary, "run", model, "--adapter", command, *words, "-o", file, cwd=SHOP)
        return file

    suites, sizes = [], []
    for criterion in CRITERIA:
        file = env.scratch / f"{criterion}.json"
        chosen = [] if criterion == "default" else ["-c", criterion]
        env.specwalk("generate", model, *chosen, "-o", file)
        sizes.append(json.loads(file.read_text())["summary"]["steps"])
        suites += [file, *(walk(sizes[-1], seed, sizes[-1]) for seed in range(SEEDS))]
    long_walk = walk(LONG_WALK, SEEDS, 300)

    def play(index: int, source: str) -> list[bool]:
        folder = env.scratch / f"mutant{index}"
        folder.mkdir()
        shutil.copy(SHOP / "adapter.py", folder)
        (folder / "shop.py").write_text(source)
        killed: list[bool] = json.loads(
            run(sys.executable, "-c", PLAY, long_walk, *suites, cwd=folder)
        )
        # The quick player must agree with `run` itself.
        command = [env.binary, "run", model, suites[0], "--no-shrink", "--fail-fast"]
        command += ["-c", "all-preconditions", "--adapter", f"'{sys.executable}' adapter.py"]
        if index % 10 == 0 or not killed[1]:
            done = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True)
            assert done.returncode == killed[1], (index, done)
        return killed

    assert not any(play(-1, original))
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(play, range(len(mutants)), mutants))
    changing = [killed[1:] for killed in results if killed[0]]

    def share(columns: range) -> str:
        kills = sum(killed[column] for killed in changing for column in columns)
        return f"{100 * kills / len(changing) / len(columns):.1f}%"

    print(f"{len(mutants)} mutants, of which {len(changing)} change behaviour\n")
    starts = range(0, len(suites), SEEDS + 1)
    rows = [
        [name, size, share(range(at, at + 1)), share(range(at + 1, at + 1 + SEEDS))]
        for name, size, at in zip(CRITERIA, sizes, starts, strict=True)
    ]
    table(["criterion", "steps", "killed", "by a walk as long"], rows)
    print("\nThe default suite's survivors:")
    for source, killed in zip(mutants, results, strict=True):
        if not killed[1]:
            lines = zip(original.splitlines(), source.splitlines(), strict=False)
            old, new = next((a.strip(), b.strip()) for a, b in lines if a != b)
            print(f"- {'changes behaviour' if killed[0] else 'no change seen'}: `{old}` → `{new}`")
