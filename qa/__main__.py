"""`python3 -m qa checks` or `python3 -m qa bench`: builds specwalk and runs each module."""

import argparse
import importlib
import pkgutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from qa.harness import ROOT, Env


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m qa", description=__doc__)
    parser.add_argument("kind", choices=["checks", "bench"])
    parser.add_argument("names", nargs="*", help="the modules to run; all by default")
    parser.add_argument("--corpus", type=Path, help="the folder of other people's models")
    parser.add_argument("--binary", type=Path, help="use this specwalk instead of building one")
    args = parser.parse_args()

    known = [module.name for module in pkgutil.iter_modules([str(ROOT / "qa" / args.kind)])]
    known = [name for name in known if not name.startswith("_")]
    for name in set(args.names) - set(known):
        parser.error(f"no module `{name}`; there are {', '.join(known)}")
    if args.binary is None:
        build = ["cargo", "build", "--release", "--locked", "-p", "specwalk-cli"]
        subprocess.run(build, cwd=ROOT, check=True)
    binary = (args.binary or ROOT / "target/release/specwalk").resolve()

    names = args.names or known
    failed = []
    for name in names:
        print(f"== {args.kind}: {name}", flush=True)
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            try:
                module = importlib.import_module(f"qa.{args.kind}.{name}")
                module.main(Env(binary, Path(scratch), args.corpus and args.corpus.resolve()))
            except Exception:
                traceback.print_exc()
                failed.append(name)
        print(f"   ({time.monotonic() - start:.0f} s)", flush=True)
    print(f"{args.kind}: {len(names) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


sys.exit(main())
