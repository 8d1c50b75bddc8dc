"""Real `pulse` processes, forked from a parent that has done the importing."""

import asyncio
import json
import os
import re
import signal
import sys

from tests.operating.machine import ROOT


class Process:
    def __init__(self, parent):
        self._parent = parent
        self.pid = self.url = None
        self.lines = []
        self.ended = False
        self._serving_or_ended = asyncio.Event()

    async def listen(self, reader, writer):
        async for line in reader:
            self.lines.append(line.decode())
            if announced := re.match(r"Pulse is at (\S+)", self.lines[-1]):
                self.url = announced[1]
                self._serving_or_ended.set()
        writer.close()
        self.url, self.ended = None, True
        self._serving_or_ended.set()

    async def serving(self):
        await self._serving_or_ended.wait()
        assert not self.ended, "".join(self.lines)

    async def output(self):
        """Of a command that ends by itself."""
        await self._serving_or_ended.wait()
        assert await self._parent.order(reap=self.pid) == 0, "".join(self.lines)
        return "".join(self.lines)

    def send(self, how):
        os.kill(self.pid, how)

    async def kill(self):
        self.url = None
        self.send(signal.SIGKILL)
        code = await self._parent.order(reap=self.pid)
        assert code == -signal.SIGKILL, "It had ended by itself:\n" + "".join(self.lines)


class Parent:
    def __init__(self, machine):
        self._machine = machine
        self._one_order = asyncio.Lock()
        self._listeners = []
        self.children = []

    async def __aenter__(self):
        pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
        self._process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "tests.chaos.parent", cwd=ROOT, start_new_session=True, **pipes
        )
        return self

    async def __aexit__(self, *_):
        self._process.stdin.close()
        await self._process.wait()
        for listener in self._listeners:
            listener.close()

    async def order(self, **order):
        async with self._one_order:
            self._process.stdin.write(f"{json.dumps(order)}\n".encode())
            return int(await self._process.stdout.readline())

    async def start(self, *words, **env):
        """Its output comes by a socket, which a limit on the size of files leaves alone."""
        child, machine = Process(self), self._machine
        self._listeners.append(listener := await asyncio.start_server(child.listen, "127.0.0.1", limit=2**24))
        port = listener.sockets[0].getsockname()[1]
        child.pid = await self.order(
            words=words, env=machine.env | env, folder=str(machine.folder), output_port=port
        )
        self.children.append(child)
        return child

    async def pulse(self, *words):
        return await (await self.start(*words)).output()

    @property
    def log(self):
        return "".join(line for child in self.children for line in child.lines)
