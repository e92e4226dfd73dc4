"""Loading and running xtUML models beside pyxtuml, the cost of coverage, and growth."""

import uuid
from pathlib import Path

from qa.harness import Arg, Env, expect, measure, pip, table

#: Each takes a number of rounds, and logs a number that both tools must agree on.
ARITHMETIC = """
i = 0; sum = 0;
while i < {n}
  if (i % 3) == 0 and (i % 5) != 0
    sum = sum + i * 2;
  else
    sum = sum - 1;
  end if;
  i = i + 1;
end while;
LOG::LogInteger(message: sum);
"""
NAVIGATION = """
i = 0; sum = 0;
while i < {n}
  create object instance a of A;
  create object instance b of B;
  b.n = i;
  relate a to b across R1;
  select one found related by a->B[R1];
  if not_empty found
    sum = sum + found.n;
  end if;
  i = i + 1;
end while;
LOG::LogInteger(message: sum);
"""
#: One instance with many links, which are all walked and then undone.
FAN = """
create object instance b of B;
i = 0; sum = 0;
while i < {n}
  create object instance a of A;
  relate a to b across R1;
  i = i + 1;
end while;
select many all related by b->A[R1];
for each a in all
  select any first related by b->A[R1];
  unrelate first from b across R1;
  delete object instance first;
  sum = sum + 1;
end for;
LOG::LogInteger(message: sum);
"""

#: Both print the seconds of their own work, so that starting Python is not counted.
PEER_LOAD = """
import sys, time
from bridgepoint import oal, ooaofooa
start = time.perf_counter()
model = ooaofooa.load_metamodel(sys.argv[1])
for kind in "S_SYNC S_BRG O_TFR O_DBATTR SM_ACT SPR_PO SPR_PS SPR_RO SPR_RS".split():
    for body in model.select_many(kind):
        if body.Action_Semantics_internal.strip():
            oal.parse(body.Action_Semantics_internal)
print(time.perf_counter() - start)
"""
PEER_RUN = """
import sys, time
from bridgepoint import ooaofooa
main = ooaofooa.load_component(sys.argv[1]).find_symbol("main")
start = time.perf_counter()
main()
print(time.perf_counter() - start)
"""
REPEATS = 5


def model(folder: Path, body: str, rounds: int) -> Path:
    """Writes rows that both tools read: classes A and B, R1 between them, and a function."""
    none = f'"{uuid.UUID(int=0)}"'
    void, integer, unique = (f'"ba5eda7a-def5-0000-0000-00000000000{n}"' for n in (0, 2, 5))
    a, b, r, part, form, key, n, ref, link, main, log, bridge, message = (
        f'"{uuid.UUID(int=index)}"' for index in range(1, 14)
    )
    oal = body.format(n=rounds)
    rows = [
        f"O_OBJ VALUES ({a}, 'A', 1, 'A', '', {none})",
        f"O_OBJ VALUES ({b}, 'B', 2, 'B', '', {none})",
        f"O_ATTR VALUES ({key}, {b}, {none}, 'id', '', '', 'id', 0, {unique}, '', '')",
        f"O_ATTR VALUES ({n}, {b}, {key}, 'n', '', '', 'n', 0, {integer}, '', '')",
        f"O_ATTR VALUES ({ref}, {a}, {none}, 'id', '', '', 'id', 0, {unique}, '', '')",
        *(f"{kind} VALUES ({own}, {b})" for own in (key, n) for kind in ("O_BATTR", "O_NBATTR")),
        f"O_RATTR VALUES ({ref}, {a}, {key}, {b}, 1, 'id')",
        f"O_ID VALUES (0, {b})",
        f"O_OIDA VALUES ({key}, {b}, 0, 'id')",
        f"R_REL VALUES ({r}, 1, '', {none})",
        f"R_SIMP VALUES ({r})",
        f"R_OIR VALUES ({b}, {r}, {part}, {none})",
        f"R_OIR VALUES ({a}, {r}, {form}, {none})",
        f"R_RTO VALUES ({b}, {r}, {part}, 0)",
        f"R_RGO VALUES ({a}, {r}, {form})",
        f"R_PART VALUES ({b}, {r}, {part}, 0, 1, '')",
        f"R_FORM VALUES ({a}, {r}, {form}, 1, 1, '')",
        f"O_RTIDA VALUES ({key}, {b}, 0, {r}, {part})",
        f"O_REF VALUES ({a}, {b}, 0, {key}, {r}, {form}, {part}, {ref}, {link}, {none}, 0, '',"
        " 'B', 'id', 'R1')",
        f"S_EE VALUES ({log}, 'Logging', '', 'LOG', {none}, '', 'Logging', 1)",
        f"S_BRG VALUES ({bridge}, {log}, 'LogInteger', '', 0, {void}, '', 1, '', 0)",
        f"S_BPARM VALUES ({message}, {bridge}, 'message', {integer}, 0, '', {none}, '')",
        f"S_SYNC VALUES ({main}, {none}, 'main', '', '{oal}', {void}, 1, '', 0, 0)",
    ]
    path = folder / f"{uuid.uuid5(uuid.NAMESPACE_OID, body)}-{rounds}.xtuml"
    path.write_text("".join(f"INSERT INTO {row};\n" for row in rows))
    return path


def best(*commands: list[Arg]) -> list[float]:
    """The shortest wall time of each command, which are run in turns."""
    runs = [[measure(*command) for command in commands] for _ in range(REPEATS)]
    expect("exit codes", {run.code for turn in runs for run in turn}, {0})
    return [min(run.seconds for run in own) for own in zip(*runs, strict=True)]


def main(env: Env) -> None:
    python = pip("pyxtuml", "pyxtuml==3.0.0") / "python"
    criteria = "statement,decision,condition,mcdc,anav,iter,states,transitions"

    def plain(path: Path) -> list[Arg]:
        return [env.binary, "simulate", path, "--call", "main"]

    def covered(path: Path) -> list[Arg]:
        return [env.binary, "cover", path, "--call", "main", "--criterion", criteria]

    compiler = env.corpus("xtuml") / "model_compiler"
    peer = float(measure(python, "-c", PEER_LOAD, compiler).stdout)
    rows = [("load and parse model_compiler", peer, best([env.binary, "check", compiler])[0])]
    for name, body in ("arithmetic", ARITHMETIC), ("create, relate, navigate", NAVIGATION):
        path = model(env.scratch, body, 200_000)
        *log, seconds = measure(python, "-c", PEER_RUN, path).stdout.split()
        expect(f"{name}: the result", measure(*plain(path)).stdout.split()[-1], log[-1])
        rows.append((f"{name}, 200,000 rounds", float(seconds), best(covered(path))[0]))
    table(
        ["work", "pyxtuml", "specwalk", "ratio"],
        [(name, f"{peer:.2f} s", f"{own:.4f} s", f"{peer / own:.0f}") for name, peer, own in rows],
    )

    print()
    costs = []
    for name, body, rounds in ("arithmetic", ARITHMETIC, 3), ("navigation", NAVIGATION, 1):
        path = model(env.scratch, body, rounds * 1_000_000)
        off, on = best(plain(path), covered(path))
        costs.append(
            (f"{name}, {rounds},000,000", f"{off:.3f} s", f"{on:.3f} s", f"{on / off - 1:+.0%}")
        )
    table(["rounds", "simulate", "cover", "cost"], costs)

    print()
    growth = []
    for name, body, each in ("pairs", NAVIGATION, 2), ("all linked to one", FAN, 1):
        small, large = (covered(model(env.scratch, body, n // each)) for n in (100_000, 1_000_000))
        first, second = best(small, large)
        memory = f"{measure(*large).megabytes:.0f} MB"
        growth.append((name, f"{first:.3f} s", f"{second:.3f} s", f"{second / first:.1f}", memory))
    table(["instances", "100,000", "1,000,000", "ratio", "peak memory"], growth)
