"""A Messages API on loopback, driven by scripts. It has no judgement: it only holds Pulse to the rules."""

import asyncio
import inspect
import json
import secrets
import time
from collections import defaultdict, deque
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from aiohttp import web

from tests.model import rules
from tests.model.scripts import Failure, Reply, Request, Wire, routine, say


class Model:
    key = "sk-ant-stand-in-0123456789"

    def __init__(self, changed=lambda: None):
        self.requests, self.refused = [], []
        # Set to a Failure to give it to every request.
        self.down = None
        # Set to make the key one that acts in several workspaces, of which a request must name this.
        self.workspace = None
        # As the newest models do. Older ones give it as text.
        self.hides_prose_beside_calls = True
        # Answers whatever no script does. It may be async.
        self.otherwise = routine
        self._scripts = defaultdict(deque)
        self._cache, self._ids, self._changed = rules.Cache(), count(1), changed

    def on(self, kind, *replies):
        """The next replies in turns of that kind: a Reply, Failure or Wire, or a function of the request."""
        self._scripts[kind].extend(replies)

    def asked(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def turns(self, kind):
        return [request for request in self.asked(kind) if request.step == 0]

    @property
    def settings(self):
        return {"anthropic_api_key": self.key, "anthropic_base_url": self.url}

    async def start(self):
        app = web.Application(client_max_size=32 * 1024**2)
        app.add_routes([web.post("/v1/messages", self._messages), web.get("/v1/models/{id}", self._model)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self):
        await self._runner.cleanup()

    def _barred(self, http):
        wrong_key = http.headers.get("Authorization") != f"Bearer {self.key}"
        if wrong_key:
            return Failure(401, "authentication_error", "invalid API key")
        if self.workspace and http.headers.get("anthropic-workspace-id") != self.workspace:
            return Failure(400, "invalid_request_error", "anthropic-workspace-id is required for this key")
        return self.down

    async def _model(self, http):
        failure = self._barred(http)
        return (
            _error(failure) if failure else web.json_response({"id": http.match_info["id"], "type": "model"})
        )

    async def _messages(self, http):
        body = await http.json()
        if failure := self._barred(http):
            return await self._answer(http, body, failure, {})
        try:
            rules.check(body)
        except rules.Invalid as invalid:
            self.refused.append(str(invalid))
            return _error(Failure(400, "invalid_request_error", str(invalid)))
        usage, begun = self._cache.count(body, time.time())
        if "tools" not in body:
            # Pulse is only finding out whether the model is down.
            return await self._answer(http, body, say("OK"), usage)
        request = Request(body, usage, datetime.now(UTC))
        self.requests.append(request)
        self._changed()
        script = self._scripts[request.kind]
        reply = script.popleft() if script else self.otherwise
        reply = reply(request) if callable(reply) else reply
        reply = await reply if inspect.isawaitable(reply) else reply
        with suppress(ConnectionError):
            return await self._answer(http, body, reply, usage, begun)
        return web.Response()

    async def _answer(self, http, body, reply, usage, begun=lambda: None):
        if isinstance(reply, Failure) and reply.status != 200:
            return _error(reply)
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(http)
        begun()
        wire = reply if isinstance(reply, Wire) else Wire(reply)
        for event in list(self._events(body, wire.reply, usage))[: wire.events]:
            if wire.pause:
                await asyncio.sleep(wire.pause)
            await stream.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        if wire.then == "cut":
            http.transport.close()
        if wire.then == "silence":
            await asyncio.Event().wait()
        return stream

    def _events(self, body, reply, usage):
        message = {
            "id": f"msg_{next(self._ids)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
        }
        opened = {
            "content": [],
            "stop_reason": None,
            "usage": {"input_tokens": 0, "output_tokens": 1} | usage,
        }
        yield {"type": "message_start", "message": message | opened}
        # As the newest models do, every reply begins with thinking that is empty but signed.
        signed = {"type": "signature_delta", "signature": rules.signature(body, len(body["messages"]))}
        yield from _streamed(0, {"type": "thinking", "thinking": "", "signature": ""}, signed)
        if isinstance(reply, Failure):
            yield {"type": "error", "error": {"type": reply.kind, "message": reply.message}}
            return
        if reply.thinking >= body["max_tokens"]:
            reply = Reply([], "max_tokens", body["max_tokens"])
        for place, block in enumerate(reply.blocks, 1):
            beside_a_call = any(later["type"] == "tool_use" for later in reply.blocks[place:])
            if block["type"] == "text" and beside_a_call and self.hides_prose_beside_calls:
                yield from _streamed(place, {"type": "thinking", "thinking": "", "signature": ""}, signed)
            elif block["type"] == "text":
                yield from _streamed(
                    place, block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
                )
            else:
                start = block | {"id": f"toolu_{next(self._ids)}", "input": {}}
                yield from _streamed(
                    place, start, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
                )
        calls = any(block["type"] == "tool_use" for block in reply.blocks)
        delta = {"stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn")}
        output = reply.output_tokens or reply.thinking + sum(map(rules.tokens, reply.blocks))
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": output}}
        yield {"type": "message_stop"}


def _streamed(index, block, delta):
    yield {"type": "content_block_start", "index": index, "content_block": block}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _error(failure):
    error = {"type": "error", "error": {"type": failure.kind, "message": failure.message}}
    if failure.code:
        error["error"]["details"] = {"error_code": failure.code}
    error["request_id"] = f"req_{secrets.token_hex(8)}"
    return web.json_response(error, status=failure.status, headers=failure.headers)
