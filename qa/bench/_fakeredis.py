"""Serves fakeredis on a free loopback port, which it prints, for the Redis example's adapter.

Commands go through `FakeRedis`, as in its users' tests, and replies are passed on as they come.
"""

import importlib
import socket
from typing import Any

# Only this script's own environment has these, so the type checker cannot import them.
fakeredis = importlib.import_module("fakeredis")
redis = importlib.import_module("redis")


def encode(reply: Any) -> bytes:
    if reply is None:
        return b"$-1\r\n"
    if isinstance(reply, int):
        return b":%d\r\n" % reply
    if isinstance(reply, list):
        return b"*%d\r\n" % len(reply) + b"".join(map(encode, reply))
    text = reply if isinstance(reply, bytes) else str(reply).encode()
    return b"$%d\r\n%b\r\n" % (len(text), text)


def answer(client: Any, words: list[bytes]) -> bytes:
    try:
        return encode(client.execute_command(words[0].decode(), *words[1:]))
    except redis.ResponseError as error:
        # The client takes the word ERR off.
        message = str(error).encode()
        return b"-%b%b\r\n" % (b"" if message.startswith(b"WRONGTYPE") else b"ERR ", message)
    except Exception as error:
        return b"-%b\r\n" % type(error).__name__.encode()


client = fakeredis.FakeRedis(protocol=2)
client.response_callbacks.clear()
with socket.create_server(("127.0.0.1", 0)) as server:
    print(server.getsockname()[1], flush=True)
    while True:
        connection, _ = server.accept()
        with connection, connection.makefile("rb") as requests:
            while header := requests.readline():
                count = int(header[1:])
                words = [requests.read(int(requests.readline()[1:]) + 2)[:-2] for _ in range(count)]
                connection.sendall(answer(client, words))
