"""A tool shed's lending service: HTTP on loopback, over an SQLite database.

python3 service.py DATABASE [PORT]     prints its port, and serves until it is stopped
"""

import json
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

SCHEMA = """
CREATE TABLE IF NOT EXISTS members (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS tools (
    name TEXT PRIMARY KEY,
    shelved INTEGER NOT NULL DEFAULT 1,
    holder TEXT UNIQUE
);
"""

# Each is refused if it changes no row, or breaks a constraint.
ROUTES = {
    "/join": "INSERT INTO members VALUES (:member)",
    "/buy": "INSERT INTO tools (name) VALUES (:tool)",
    "/lend": """UPDATE tools SET shelved = 0, holder = :member
                WHERE name = :tool AND shelved AND :member IN members""",
    "/return": """UPDATE tools SET shelved = 1, holder = NULL
                  WHERE name = :tool AND holder = :member""",
    "/scrap": "UPDATE tools SET shelved = 0 WHERE name = :tool AND shelved",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        members = [name for (name,) in database.execute("SELECT name FROM members")]
        rows = database.execute("SELECT name, shelved, holder FROM tools")
        tools = {name: {"shelved": bool(on), "holder": holder} for name, on, holder in rows}
        self.reply(200, {"members": members, "tools": tools})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            with database:
                changed = database.execute(ROUTES[self.path], body).rowcount
        except sqlite3.IntegrityError:
            changed = 0
        self.reply(200 if changed else 409, {})

    def reply(self, status: int, body: dict[str, Any]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA synchronous = OFF")
database.executescript(SCHEMA)
server = HTTPServer(("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
