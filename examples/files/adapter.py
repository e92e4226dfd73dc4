"""Connects `specwalk run` to the real file system, inside a scratch folder."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

CALLS: dict[str, Callable[..., object]] = {
    "Mkdir": lambda d: os.mkdir(d),
    "Rmdir": lambda d: os.rmdir(d),
    "Create": lambda d, n: Path(d, n).touch(exist_ok=False),
    "Truncate": lambda d, n, length: os.truncate(Path(d, n), length),
    "Unlink": lambda d, n: os.unlink(Path(d, n)),
    "Rename": lambda d, n, e, m: os.rename(Path(d, n), Path(e, m)),
    "RenameFolder": lambda d, e: os.rename(d, e),
}


def observe() -> dict[str, Any]:
    seen: dict[str, Any] = {f"folder({d})": Path(d).is_dir() for d in "ab"}
    for path in (Path(d, n) for d in "ab" for n in "xy"):
        seen[f"file({path.parent}, {path.name})"] = path.is_file()
        seen[f"size({path.parent}, {path.name})"] = path.stat().st_size if path.is_file() else 0
    return seen


with tempfile.TemporaryDirectory() as scratch:
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "reset":
            os.chdir(tempfile.mkdtemp(dir=scratch))
            print('{"ok": true}', flush=True)
            continue
        try:
            CALLS[request["action"]](**request["inputs"])
            accepted = True
        except OSError as error:
            print(error, file=sys.stderr)
            accepted = False
        print(json.dumps({"accepted": accepted, "observed": observe()}), flush=True)
