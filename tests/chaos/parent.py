"""Imports Pulse once, and forks a `pulse` process for each order on its input, so that a start is quick."""

import gc
import json
import os
import resource
import signal
import socket
import sys
import traceback
from importlib import import_module

from sqlalchemy.orm import configure_mappers

from pulse.cli import main

IMPORTED = [
    *(f"handlers.cli.{command}" for command in ("serve", "apply", "token")),
    "anthropic.resources.messages",
    "bot.agent.model",
    "jobs.replicas.redis_link",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
]
FILL_DISK, MAKE_ROOM = signal.SIGUSR1, signal.SIGUSR2
# Far less than an empty store, and enough for a step's own notes.
BYTES_WHEN_FULL = 32 * 1024


def become_pulse(words, env, folder, output_port):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with socket.create_connection(("127.0.0.1", output_port)) as output, open(os.devnull) as nothing:  # noqa: PTH123
        for source, target in ((nothing, 0), (output, 1), (output, 2)):
            os.dup2(source.fileno(), target)
    # Only Linux lets one process set another's limits.
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(FILL_DISK, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (BYTES_WHEN_FULL, most)))
    signal.signal(MAKE_ROOM, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)))
    return main(words)


def fork(order):
    if pid := os.fork():
        return pid
    try:
        os._exit(become_pulse(**order))
    finally:
        traceback.print_exc()
        os._exit(1)


def take_orders():
    """A child is reaped only on request, so its id is never another process's while it may be signalled."""
    children = set()
    try:
        for order in map(json.loads, sys.stdin):
            if "reap" in order:
                children.remove(order["reap"])
                answer = os.waitstatus_to_exitcode(os.waitpid(order["reap"], 0)[1])
            else:
                children.add(answer := fork(order))
            print(answer, flush=True)
    finally:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


if __name__ == "__main__":
    for module in IMPORTED:
        import_module(module)
    configure_mappers()
    gc.freeze()
    take_orders()
