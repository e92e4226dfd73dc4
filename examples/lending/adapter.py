"""Starts service.py on a scratch database, and connects `specwalk run` to it over HTTP."""

import json
import sqlite3
import subprocess
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

MEMBERS, TOOLS = ["ada", "bo"], ["drill", "ladder"]
FIELDS = {"m": "member", "t": "tool"}


def call(port: int, method: str, path: str, body: object = None) -> tuple[int, Any]:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request(method, path, None if body is None else json.dumps(body))
    response = connection.getresponse()
    return response.status, json.load(response)


def observe(port: int) -> dict[str, bool]:
    _, shed = call(port, "GET", "/")
    seen = {f"joined({m})": m in shed["members"] for m in MEMBERS}
    for t in TOOLS:
        tool = shed["tools"].get(t, {})
        seen |= {f"owned({t})": bool(tool), f"shelved({t})": tool.get("shelved", False)}
        seen |= {f"holds({m}, {t})": tool.get("holder") == m for m in MEMBERS}
    return seen


def serve(port: int, file: Path) -> None:
    database = sqlite3.connect(file)
    for line in sys.stdin:
        request = json.loads(line)
        if request["op"] == "reset":
            database.executescript("DELETE FROM members; DELETE FROM tools")
            for tool in TOOLS:
                if request["given"].get(f"owned({tool})"):
                    call(port, "POST", "/buy", {"tool": tool})
            print('{"ok": true}', flush=True)
        else:
            body = {FIELDS[name]: value for name, value in request["inputs"].items()}
            status, _ = call(port, "POST", "/" + request["action"].lower(), body)
            print(json.dumps({"accepted": status == 200, "observed": observe(port)}), flush=True)


with tempfile.TemporaryDirectory() as folder:
    file = Path(folder) / "shed.db"
    command = [sys.executable, str(Path(__file__).with_name("service.py")), str(file)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as service:
        try:
            assert service.stdout
            serve(int(service.stdout.readline()), file)
        finally:
            service.terminate()
