"""Carries events and interactions to the app, by socket or by signed HTTP, and waits for the ack."""

import asyncio
import hmac
import json
import time
from contextlib import suppress
from urllib.parse import urlencode

import aiohttp

from sandbox.errors import NotAcknowledged, NotConnected
from sandbox.kit.tree import Json
from sandbox.model import new_id
from sandbox.sockets import Sockets
from sandbox.workspace import Workspace

Envelope = tuple[str, Json]  # its type and its payload


class Delivery:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.sockets = Sockets(workspace)
        self.events_url: str | None = None
        self.ack_seconds = 3.0
        self._in_flight: set[asyncio.Task[None]] = set()
        self._last: list[Envelope] = []
        self._attempt = 0

    def wrap(self, event: Json) -> Envelope:
        workspace = self.workspace
        channel = workspace.channels.get(str(event.get("channel")))
        authorization = {
            "enterprise_id": None,
            "team_id": workspace.team_id,
            "user_id": workspace.bot_user_id,
            "is_bot": True,
            "is_enterprise_install": False,
        }
        return "events_api", {
            "type": "event_callback",
            "token": "unused",
            "team_id": workspace.team_id,
            "api_app_id": workspace.app_id,
            "event": event,
            "event_id": new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [authorization],
            "is_ext_shared_channel": bool(channel and channel.shared),
        }

    def hears(self, event: Json) -> bool:
        channel = self.workspace.channels[event["channel"]]
        name, scope = {
            "message": (f"message.{channel.family}", f"{channel.family}:history"),
            "app_mention": ("app_mention", "app_mentions:read"),
        }.get(event["type"], (event["type"], None))
        granted = scope is None or scope in self.workspace.scopes
        return granted and channel.bot_is_member and name in self.workspace.manifest.events

    async def publish(self, *events: Json) -> None:
        """Delivers the events that the app subscribes to. With no app listening they are lost."""
        with suppress(NotConnected):
            await self.deliver(*(self.wrap(event) for event in events if self.hears(event)))

    def echo(self, event: Json) -> None:
        """Tells the app of its own doing, without holding up the call that did it."""
        if self.hears(event):
            self.notify(self.wrap(event))

    def notify(self, envelope: Envelope) -> None:
        task = asyncio.create_task(self._send_quietly(envelope))
        self._in_flight.add(task)
        task.add_done_callback(self._in_flight.discard)

    async def deliver(self, *envelopes: Envelope) -> Json:
        """Returns the payload of the last ack."""
        self._last, self._attempt = list(envelopes), 0
        return await self._send_last()

    async def redeliver(self) -> Json:
        self._attempt += 1
        return await self._send_last()

    async def stop(self) -> None:
        for task in self._in_flight:
            task.cancel()
        await asyncio.gather(*self._in_flight, return_exceptions=True)
        await self.sockets.cut()

    async def _send_last(self) -> Json:
        ack: Json = {}
        attempt = self._attempt
        for envelope in self._last:
            ack = await self._send(*envelope, attempt)
        return ack

    async def _send_quietly(self, envelope: Envelope) -> None:
        with suppress(NotAcknowledged):
            await self._send(*envelope, 0)

    async def _send(self, kind: str, payload: Json, attempt: int) -> Json:
        try:
            async with asyncio.timeout(self.ack_seconds):
                if self.events_url:
                    return await self._post(self.events_url, kind, payload, attempt)
                return await self.sockets.send(kind, payload, attempt)
        except TimeoutError:
            raise NotAcknowledged(f"The app did not acknowledge within {self.ack_seconds:g} s.") from None

    async def _post(self, url: str, kind: str, payload: Json, attempt: int) -> Json:
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        now = str(int(time.time()))
        digest = hmac.digest(self.workspace.signing_secret.encode(), f"v0:{now}:{body}".encode(), "sha256")
        headers = {
            "content-type": content_type,
            "x-slack-request-timestamp": now,
            "x-slack-signature": f"v0={digest.hex()}",
        }
        if attempt:
            headers |= {"x-slack-retry-num": str(attempt), "x-slack-retry-reason": "http_timeout"}
        try:
            async with aiohttp.request(
                "POST", url, data=body, headers=headers, allow_redirects=False
            ) as reply:
                text = await reply.text()
        except aiohttp.ClientError as failure:
            raise NotConnected(f"The app could not be reached: {failure}") from failure
        if reply.status != 200:
            raise NotAcknowledged(f"The app answered {reply.status}: {text}")
        if not text:
            return {}
        return dict(json.loads(text)) if reply.content_type == "application/json" else {"text": text}
