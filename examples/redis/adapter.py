"""Connects `specwalk run` to a Redis server on this machine: `python3 adapter.py PORT`.

It sends each call as one command and passes the reply on. It touches only its own two keys.
"""

import json
import os
import re
import socket
import sys
from typing import Any

PREFIX = f"specwalk:{os.getpid()}:"
HOUR = 3600

connection = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
replies = connection.makefile("rb")


class Refused(Exception):
    """An error reply, by its first word."""


def send(*words: object) -> Any:
    parts = [str(word).encode() for word in words]
    body = b"".join(b"$%d\r\n%b\r\n" % (len(part), part) for part in parts)
    connection.sendall(b"*%d\r\n%b" % (len(parts), body))
    return read()


def read() -> Any:
    line = replies.readline().decode()
    mark, rest = line[0], line[1:-2]
    if mark == "-":
        raise Refused(rest.split()[0])
    if mark == "+":
        return rest
    if mark == ":":
        return int(rest)
    if rest == "-1":
        return None
    if mark == "*":
        return [read() for _ in range(int(rest))]
    text = replies.read(int(rest) + 2)[:-2].decode()
    # Redis sends counters and scores as their digits.
    return int(text) if re.fullmatch(r"-?\d+", text) else text


def call(action: str, key: str, inputs: dict[str, Any]) -> Any:
    only = inputs.pop("only", "always")
    option = [] if only == "always" else [only]
    if action == "Expire":
        return send("EXPIRE", key, inputs["h"] * HOUR, *option)
    if action == "Ttl":
        seconds = send("TTL", key)
        return round(seconds / HOUR) if seconds > 0 else seconds
    if action == "HGetAll":
        flat = send("HGETALL", key)
        return [{"field": flat[i], "value": flat[i + 1]} for i in range(0, len(flat), 2)]
    if action == "LRange":
        return send("LRANGE", key, 0, -1)
    if action == "ZAddIncr":
        return send("ZADD", key, *option, "INCR", *inputs.values())
    return send("SET" if action == "SetNumber" else action, key, *option, *inputs.values())


def step(action: str, inputs: dict[str, Any]) -> dict[str, Any]:
    try:
        result = call(action, PREFIX + inputs.pop("k"), inputs)
    except Refused as error:
        return {"accepted": False, "refusal": str(error)}
    return {"accepted": True, "observed": {"result": result}}


for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "reset":
        send("DEL", PREFIX + "k1", PREFIX + "k2")
        print('{"ok": true}', flush=True)
    else:
        print(json.dumps(step(request["action"], request["inputs"])), flush=True)
send("DEL", PREFIX + "k1", PREFIX + "k2")
