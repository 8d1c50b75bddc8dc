"""Slack and the model, as a fault run needs them: one misbehaves, and the other keeps watch."""

import asyncio
import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count

from aiohttp import web

from sandbox.delivery import Delivery
from sandbox.errors import NotAcknowledged
from sandbox.slack import Slack
from tests.connectors.kit import DROP, FarSide
from tests.model.scripts import Request, call, routine, say
from tests.model.server import Model

# Between two tries of anything that failed.
PAUSE = 0.2
ACK_SECONDS = 3
THINKING_SECONDS = 0.3
# The turns of a goal's one conversation. QA and the reviews of a plan have their own.
IN_ONE_CONVERSATION = ("talk", "news", "check", "failed_run", "hand_over")
# Slack gives up on an event that says this after one try, so Pulse can only read it back from history.
ONE_TRY = "in passing"
LIMITED = ["chat.postMessage", "chat.update", "conversations.history", "conversations.info"]


class Redelivery(Delivery):
    """Sends to any of the open sockets, until it is acknowledged, and now and then once more."""

    def __init__(self, slack):
        super().__init__(slack)
        self._dice, self._tally = slack.dice, slack.tally

    async def deliver(self, *envelopes):
        """Gives the first acknowledgement of the last envelope."""
        ack = {}
        for envelope in envelopes:
            one_try = ONE_TRY in envelope[1].get("event", {}).get("text", "")
            for attempt in count():
                if (ack := await self._acknowledgement(envelope, attempt)) is not None:
                    break
                if one_try:
                    self._tally["messages left to be read back"] += 1
                    return {}
                await asyncio.sleep(PAUSE)
            if self._dice.random() < 0.3:
                self._tally["redeliveries"] += await self._acknowledgement(envelope, attempt + 1) is not None
        return ack

    async def _acknowledgement(self, envelope, attempt):
        self._dice.shuffle(self.sockets.open)
        with suppress(NotAcknowledged, TimeoutError):
            # Slack's patience does not grow, but a busy machine must get through in the end.
            async with asyncio.timeout(ACK_SECONDS + attempt * PAUSE):
                return await self._send(*envelope, attempt) or {}
        return None


class RoughSlack(Slack):
    def __init__(self, dice):
        super().__init__()
        self.dice, self.tally = dice, Counter()
        self.delivery = self._chat.delivery = Redelivery(self)
        # Called with a method that has taken effect, before its reply is sent.
        self.before_reply = lambda method: None
        # Awaited with a post's arguments, before it takes effect.
        self.before_a_post = None

    async def suffer(self, method, args=None):
        self.tally["rate limits"] += bool(self._failures[method])
        await super().suffer(method, args)
        if method == "chat.postMessage" and self.before_a_post:
            await self.before_a_post(args)

    def loses_reply(self, method):
        self.before_reply(method)
        self.tally["posts and updates"] += method.startswith("chat.")
        self.tally["replies dropped"] += (loses := super().loses_reply(method))
        return loses

    async def misbehave(self):
        """Paced by Pulse's messages, so that neither a slow machine nor a catch-up buries them in trouble."""
        troubles = [
            *(lambda method=method: self._limit(method) for method in LIMITED),
            *[lambda: self.drop_reply("chat.postMessage")] * 2,
            lambda: self.drop_reply("chat.update"),
        ]
        while True:
            for trouble in self.dice.sample(troubles, len(troubles)):
                await self._after_messages(self.dice.randint(2, 6))
                trouble()
            if self.delivery.sockets.open:
                self.tally["sockets cut"] += len(self.delivery.sockets.open)
                await self.cut_socket()

    def _limit(self, method):
        """Refusals must not pile up for a method that is seldom called, or it would never get through."""
        if not self._failures[method]:
            self.rate_limit(method)

    async def _after_messages(self, how_many):
        enough = self.tally["posts and updates"] + how_many
        await self.until(lambda: self.tally["posts and updates"] >= enough, None)


class RoughHook(FarSide):
    """A webhook for alarms that now and then refuses one, or takes it and hangs up."""

    def __init__(self, dice):
        super().__init__()
        self.taken, self.is_rough, self._dice = [], True, dice
        self.usual = self._reply

    async def _reply(self, received):
        luck = self._dice.random() if self.is_rough else 1
        if luck < 0.1:
            return 503
        self.taken.append(received)
        return DROP if luck < 0.2 else 200


class WatchfulModel(Model):
    """Answers each note by its number, and sees whether a conversation ever has two requests open."""

    def __init__(self, changed):
        super().__init__(changed)
        self.otherwise = _answer
        self.overlaps = []
        # Called with the address that was asked and the goal, before the reply is sent.
        self.before_reply = lambda url, goal: None
        self._open = defaultdict(list)

    async def another_url(self):
        """With an address for each replica, it can tell who asks."""
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[-1][1]}"

    async def _messages(self, http):
        try:
            request = Request(await http.json(), {}, None)
        except ConnectionError:
            return web.Response()
        if request.kind in IN_ONE_CONVERSATION:
            await self._think(http, re.search(r'Workflow: "(\w+)"', request.opening)[1].lower())
        return await super()._messages(http)

    async def _think(self, http, goal):
        self._open[goal].append(http)
        self.before_reply(f"http://{http.host}", goal)
        await asyncio.sleep(THINKING_SECONDS)
        # A process that was killed, or that gave its turn up, has closed its connection.
        if sum(each.transport is not None for each in self._open[goal]) > 1:
            self.overlaps.append(goal)
        self._open[goal] = [each for each in self._open[goal] if each is not http]


def _answer(request):
    if request.kind != "talk":
        return routine(request)
    if request.step == 0:
        return call("read", what="overview")
    notes = re.findall(r"(?m)^Message \d+ from .*(note \d+)", request.opening)
    return say(" ".join(f"I have read {note}." for note in notes))
