"""Lets whoever runs the stand-in be the model: it shows each request in full, and waits for their reply."""

import asyncio
import json
import re
import sys
import threading
from base64 import b64decode
from concurrent.futures import Future
from hashlib import sha256
from itertools import count

from tests.model.scripts import Reply, call, say

HOW_TO_REPLY = 'A line such as /read {"what": "overview"} calls a tool. Other lines are your text.'
LOOK_EVERY_SECONDS = 0.1


def shown(body, folder=None):
    """With a folder, each image and PDF is saved there."""
    sections = [("instructions", block["text"]) for block in body.get("system", ())]
    for tool in body.get("tools", ()):
        schema = json.dumps(tool["input_schema"], ensure_ascii=False)
        sections.append((f"tool {tool['name']}", f"{tool['description']}\n{schema}"))
    for message in body["messages"]:
        blocks = [_block(block, folder) for block in message["content"] if block["type"] != "thinking"]
        sections.append((message["role"], "\n".join(blocks)))
    return "".join(f"=== {title}\n{text}\n\n" for title, text in sections)


def _block(block, folder):
    if source := block.get("source"):
        content = b64decode(source["data"])
        name = f"{sha256(content).hexdigest()[:8]}.{source['media_type'].partition('/')[2]}"
        if folder:
            (folder / name).write_bytes(content)
        return f"[{block['type']}: {folder / name if folder else 'reply through files to see it'}]"
    if block["type"] == "tool_use":
        return f"/{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
    if block["type"] == "tool_result":
        content = block["content"]
        text = content if isinstance(content, str) else "\n".join(_block(each, folder) for each in content)
        return f"--- {'error' if block.get('is_error') else 'result'}\n{text}"
    return block["text"]


def parsed(written):
    words, calls = [], Reply([])
    for line in written.splitlines():
        if found := re.fullmatch(r"/(\w+)(.*)", line.strip()):
            calls += call(found[1], **_arguments(found[1], found[2]))
        else:
            words.append(line)
    text = "\n".join(words).strip()
    return say(text) + calls if text else calls


def _arguments(tool, written):
    try:
        arguments = json.loads(written or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise ValueError(f"What follows /{tool} is not a JSON object on one line; write the reply again.")
    return arguments


async def at_the_terminal(request):
    print(f"\n{shown(request.body)}=== your reply\n{HOW_TO_REPLY} An empty line sends it.", flush=True)
    while True:
        try:
            return parsed(await _typed())
        except ValueError as mistake:
            print(mistake, flush=True)


async def _typed():
    typed = Future()

    def read():
        lines = []
        while (line := sys.stdin.readline()).strip():
            lines.append(line)
        typed.set_result("".join(lines))

    # A pool's thread would keep the program from ending on Ctrl-C.
    typed.set_running_or_notify_cancel()
    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(typed)


def through_files(folder):
    """Writes 001.request.txt, and waits for 001.reply.txt. A reply that is already there is used."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers = count(1)

    async def answer(request):
        number = next(numbers)
        asked, reply = (folder / f"{number:03}.{part}.txt" for part in ("request", "reply"))
        asked.write_text(f"{shown(request.body, folder)}=== your reply, in {reply.name}\n{HOW_TO_REPLY}\n")
        print(f"Read {asked}, and write {reply.name} beside it.", flush=True)
        refused = ""
        while True:
            written = reply.read_text() if reply.exists() else ""
            if written and written != refused:
                try:
                    return parsed(written)
                except ValueError as mistake:
                    print(mistake, flush=True)
                    refused = written
            await asyncio.sleep(LOOK_EVERY_SECONDS)

    return answer
