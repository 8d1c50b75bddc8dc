"""Two small programs, each run in a process of its own: a bare aiohttp server, and a flood of requests."""

import asyncio
import json
import socket
import sys
import time
import uuid
from collections.abc import Iterator
from itertools import cycle

CONNECTIONS = 32
# Stands for a new id in each pass through a script. It is as long as one, so a body keeps its length.
ID = "I" * 32


def bare_server() -> None:
    from aiohttp import web

    async def ok(_: web.Request) -> web.Response:
        return web.Response(text="OK")

    app = web.Application()
    app.add_routes([web.get("/ping/{key}", ok)])
    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    web.run_app(app, sock=listening, access_log=None, print=None)


def _requests(scripts: list[list[str]]) -> Iterator[bytes]:
    for script in cycle(scripts):
        id = uuid.uuid4().hex if ID in script[0] else ID
        for request in script:
            yield request.replace(ID, id).encode()


async def _keep_sending(port: int, requests: Iterator[bytes], until: float) -> int:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    answered = 0
    while time.perf_counter() < until or not answered:
        writer.write(next(requests))
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.partition(b"Content-Length:")[2].partition(b"\r")[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            sys.exit((head + body).decode())
        answered += 1
    writer.close()
    return answered


async def flood(ports: list[int], scripts: list[list[str]], seconds: float) -> None:
    """Each connection starts at another goal's script. Prints how many were answered, and in how long."""
    began = time.perf_counter()
    starts = (place * len(scripts) // CONNECTIONS for place in range(CONNECTIONS))
    senders = (
        _keep_sending(port, _requests(scripts[at:] + scripts[:at]), began + seconds)
        for at, port in zip(starts, cycle(ports))
    )
    answered = sum(await asyncio.gather(*senders))
    print(json.dumps([answered, time.perf_counter() - began]))


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(flood(*json.loads(sys.argv[1])))
    else:
        bare_server()
