"""The manual's shell blocks, which need more than specwalk. `cargo test` runs the others."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from qa.harness import ROOT, Env

BLOCK = re.compile(r"^```(sh|text)\n(.*?)^```\n|change `(.+?)` to `(.+?)`", re.M | re.S)


def shell(env: Env, script: str, folder: Path) -> subprocess.CompletedProcess[str]:
    path = f"{env.scratch / 'bin'}{os.pathsep}{os.environ['PATH']}"
    settings = {**os.environ, "PATH": path, "SHARD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    command = ["bash", "-ec", script]
    return subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)


def passes(env: Env, script: str, folder: Path) -> None:
    done = shell(env, script, folder)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"


def shows(output: str, excerpt: str) -> bool:
    """A line of dots in `excerpt` stands for any lines."""
    parts = re.split(r"^ *\.\.\.\n", excerpt, flags=re.M)
    return re.search(".*".join(map(re.escape, parts)), output, re.S) is not None


def blocks(page: str) -> list[tuple[str, str, str, str]]:
    return BLOCK.findall((ROOT / "docs" / page).read_text())


def tutorial(env: Env) -> None:
    """Each `text` block is from the last command, which runs again after a change to the shop."""
    script, output, compared = "", "", 0
    for language, text, old, new in blocks("tutorial.md"):
        if old:
            shop = env.scratch / "examples/shop/shop.py"
            assert old in shop.read_text(), old
            shop.write_text(shop.read_text().replace(old, new))
        if old or language == "sh":
            script = text or script
            done = shell(env, script, env.scratch)
            output = done.stdout
            fails = bool(old) or "--invariant" in script
            assert done.returncode == fails, f"{script}\n{output}{done.stderr}"
        elif script:
            assert shows(output, text), f"{script}\ngives\n{output}\nand not\n{text}"
            compared += 1
    assert compared == 3, compared


def main(env: Env) -> None:
    shutil.copytree(ROOT / "examples", env.scratch / "examples")
    (env.scratch / "bin").mkdir()
    (env.scratch / "bin/specwalk").symlink_to(env.binary)
    examples = [text for _, text, _, _ in blocks("run.md") if text.startswith("specwalk run ex")]
    assert examples
    for script in examples:
        passes(env, script, env.scratch)

    shop = shutil.copytree(ROOT / "examples/shop", env.scratch / "shop")
    tutorial(env)
    shutil.copy(env.scratch / "shop.json", shop / "tests.json")
    [in_ci] = [text for _, text, _, _ in blocks("ci.md") if "$SHARD" in text]
    passes(env, in_ci, shop)
