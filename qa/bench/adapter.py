"""Steps a second through a trivial adapter, beside a bare round trip over the same pipes."""

import json
import statistics
import sys

from qa.harness import ROOT, Arg, Env, expect, measure, run, table

STEPS = 20_000
ROUNDS = 3

IN_C = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        puts(strstr(line, "\"reset\"") ? "{\"ok\": true}" : "{\"accepted\": true}");
        fflush(stdout);
    }
}
"""
IN_PYTHON = """
import json, sys
for line in sys.stdin:
    reset = json.loads(line)["op"] == "reset"
    print(json.dumps({"ok": True} if reset else {"accepted": True}), flush=True)
"""
# Writes one fixed request and reads the reply, and nothing else.
BARE = r"""
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    static const char request[] =
        "{\"op\":\"step\",\"action\":\"Lend\",\"inputs\":{\"m\":\"ada\",\"t\":\"drill\"}}\n";
    int down[2], up[2];
    if (count < 3 || pipe(down) || pipe(up)) return 1;
    if (!fork()) {
        dup2(down[0], 0), dup2(up[1], 1), close(down[1]);
        return execlp("sh", "sh", "-c", words[2], (char *)0);
    }
    for (int left = atoi(words[1]); left > 0; left--) {
        char reply[4096];
        ssize_t length;
        if (write(down[1], request, sizeof request - 1) < 0) return 1;
        do length = read(up[0], reply, sizeof reply);
        while (length > 0 && reply[length - 1] != '\n');
    }
}
"""


def main(env: Env) -> None:
    for name, source in [("adapter", IN_C), ("bare", BARE)]:
        run("gcc", "-O2", "-x", "c", "-", "-o", env.scratch / name, stdin=source)
    (env.scratch / "adapter.py").write_text(IN_PYTHON)
    loan = [{"action": a, "inputs": {"m": "ada", "t": "drill"}} for a in ("Lend", "Return")]
    steps = [{"action": "Join", "inputs": {"m": "ada"}}, *loan * (STEPS // 2)]
    suite = env.scratch / "suite.json"
    suite.write_text(json.dumps({"tests": [{"steps": steps}]}))
    model = ROOT / "examples/lending/lending.contracts"
    # With `faults`, the time would include a search for the faults that these steps miss.
    words: list[Arg] = ["run", model, suite, "-c", "all-instances,all-preconditions,robustness"]

    rows = []
    for language, command in [("C", "./adapter"), ("Python", f"'{sys.executable}' adapter.py")]:
        times: tuple[list[float], list[float]] = ([], [])
        for _ in range(ROUNDS):
            bare = measure("./bare", STEPS, command, cwd=env.scratch)
            own = measure(env.binary, *words, "--adapter", command, cwd=env.scratch)
            expect("exit codes", (bare.code, own.code), (0, 0))
            times[0].append(bare.seconds)
            times[1].append(own.seconds)
        peer, ours = (STEPS / statistics.median(seconds) for seconds in times)
        rows.append([language, f"{peer:,.0f}", f"{ours:,.0f}", f"{ours / peer:.2f}"])
    table(["adapter", "bare round trips a second", "specwalk's steps a second", "ratio"], rows)
