"""The workbench and the HTML report, in Chromium. SCREENSHOTS=FOLDER keeps pictures of them."""

import os
import shutil
import subprocess

from qa.harness import ROOT, Arg, Env, apt, expect, run

NOTATIONS = {
    "contracts": "contracts",
    "scr": "scr",
    "tree": "tree",
    "usecases": "usecases",
    "xtuml": "xtuml",
}
XTUML_CRITERIA = "statement,decision,mcdc,anav,iter"
MAX_REPORT_BYTES = 10_000_000


def main(env: Env) -> None:
    apt("chromium")
    run("npm", "ci", "--no-audit", "--no-fund", cwd=ROOT / "qa/web")
    folder = env.scratch
    for notation, extension in NOTATIONS.items():
        env.specwalk("init", notation, "-o", folder / f"model.{extension}")
    shutil.copy(ROOT / "examples/lending/lending.contracts", folder)
    (folder / "markup.pict").write_text("A: <img src=x onerror=alert(1)>, plain\nB: 1, 2\n")
    wide = "".join(f"P{n}: a, b, c, d\n" for n in range(12))
    (folder / "wide.pict").write_text(wide)

    none = folder / "none.json"
    none.write_text('{"tests": []}')

    reports: dict[str, list[Arg]] = {
        "lending": ["generate", folder / "lending.contracts"],
        "markup": ["generate", folder / "markup.pict"],
        "compiler": ["cover", env.corpus("xtuml") / "model_compiler", none, "-c", XTUML_CRITERIA],
        "strength-3": ["generate", folder / "wide.pict", "--strength", "3"],
    }
    for name, command in reports.items():
        report = folder / f"{name}.html"
        env.specwalk(*command, "-o", report)
        print(f"{report.name}: {report.stat().st_size / 1e6:.1f} MB")
        assert report.stat().st_size < MAX_REPORT_BYTES

    with subprocess.Popen(
        [env.binary, "serve", folder], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            words = [str(shutil.which("chromium")), str(env.binary), url, str(folder)]
            words += filter(None, [os.environ.get("SCREENSHOTS")])
            done = subprocess.run(["node", "browser.js", *words], cwd=ROOT / "qa/web", check=False)
            expect("the browser tests' exit code", done.returncode, 0)
        finally:
            server.terminate()
