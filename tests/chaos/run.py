"""One fault run: the servers, the stream of work, and the wait for rest."""

import asyncio
import random
import time
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import count

import aiohttp

from tests.chaos import checks
from tests.chaos.desk import Desk
from tests.chaos.processes import Parent
from tests.chaos.stand_ins import PAUSE, RoughHook, RoughSlack, WatchfulModel
from tests.chaos.stream import Goal
from tests.operating.machine import Machine
from tests.storage.kit import sql
from tests.world import ANA, CLEO, DEV, PULSE, furnish

OWNERS = {"apples": ANA, "pears": CLEO, "plums": DEV}
REPLY_SECONDS = 10
UNFINISHED = {
    "messages to send": "message WHERE due_at IS NOT NULL",
    "messages to answer": "incoming WHERE waiting_in IS NOT NULL",
    # A channel hears of the end of an alarm that keeps coming back only hours later.
    "alerts to send": f"alert WHERE due_at < '{datetime.now(UTC) + timedelta(hours=2):%Y-%m-%d %H:%M}'",
    "turns": "conversation WHERE due_at IS NOT NULL",
    "runs": "launch WHERE due_at IS NOT NULL",
}


class Run:
    def __init__(self, folder, seed, patience, steps, database_url=None, home=None):
        self.seed, self.patience, self._steps = seed, patience, steps
        self._folder, self._database_url = folder, database_url
        self._home = home or folder / "home"
        self.store = database_url or self._home / "pulse.db"
        self.slack = RoughSlack(self.dice("slack"))
        self.model = WatchfulModel(self.slack.changed)
        self.hook = RoughHook(self.dice("hook"))
        self.tally = self.slack.tally
        # By name: the process, and the settings that are that server's own.
        self.servers, self.settings = {}, {}
        # By channel: whether Pulse had the order before the digest's time.
        self.digests = {}
        # Each replica's name, by its id.
        self.replicas = {}
        self.winding_down = False
        self._balancer, self._shown = self.dice("balancer"), {}

    def dice(self, *purpose):
        return random.Random(f"{self.seed} {purpose}")

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            furnish(self.slack)
            for stand_in in (self.slack, self.model):
                await stand_in.start()
                stack.push_async_callback(stand_in.stop)
            await self.hook.start()
            stack.push_async_callback(self.hook.server.close)
            self.machine = Machine(self.slack, self._folder, self._database_url)
            self.machine.env |= {name.upper(): value for name, value in self.model.settings.items()}
            self.machine.env |= {
                "PULSE_HOME": str(self._home),
                "PULSE_GOAL_DAILY_USD": "1000",
                "PULSE_MONTHLY_USD": "10000",
                "PULSE_ALERT_WEBHOOK": self.hook.url,
                "PULSE_ALERT_SECRET": checks.HOOK_SECRET,
            }
            self.parent = await stack.enter_async_context(Parent(self.machine))
            stack.callback(lambda: (self._folder / "pulse.log").write_text(self.parent.log))
            self._http = await stack.enter_async_context(aiohttp.ClientSession())
            self.goals = [Goal(self, slug, owner, self._steps) for slug, owner in OWNERS.items()]
            self.desk = Desk(self)
            for goal in (*self.goals, self.desk):
                await goal.apply()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def start(self, name):
        self.servers[name] = await self.parent.start("serve", **self.settings.get(name, {}))
        return self.servers[name]

    async def start_replica(self, name):
        """Also learns the id under which it takes leases."""
        await (await self.start(name)).serving()
        for (id,) in await asyncio.to_thread(sql, self.store, "SELECT DISTINCT replica FROM lease"):
            self.replicas.setdefault(id, name)

    async def kill(self, name):
        await self.servers[name].kill()
        self.tally["kills"] += 1

    async def request(self, token, path, body):
        """As through a load balancer. None if it was not acknowledged."""
        if not (urls := [server.url for server in self.servers.values() if server.url]):
            return None
        how = {"headers": {"Authorization": f"Bearer {token}"}, "json": body}
        try:
            async with (
                asyncio.timeout(REPLY_SECONDS),
                self._http.request(
                    "POST" if body else "GET", self._balancer.choice(urls) + path, **how
                ) as reply,
            ):
                answer = await reply.json()
        except (aiohttp.ClientError, TimeoutError):
            self.tally["requests cut off"] += 1
            return None
        if reply.status == 503:
            self.tally["requests refused"] += 1
            return None
        assert reply.status == 200, f"{checks.FACTS}: {path} of {body} got {answer}"
        self.tally["writes acknowledged"] += bool(body)
        return answer

    def shown(self, message):
        """Reading every message at each look would cost more than Pulse does."""
        if (key := (message, message.edits)) not in self._shown:
            self._shown[key] = message.shown
        return self._shown[key]

    async def until(self, condition, pause=PAUSE):
        while not condition():
            await asyncio.sleep(pause)

    async def wait_for(self, what, condition):
        """For the faults, which wait on the stream. If it is stuck, the checks say why."""
        try:
            await asyncio.wait_for(self.until(condition, 0.02), self.patience)
        except TimeoutError:
            raise Stuck(what) from None

    async def more(self, what, how_many):
        enough = self.tally[what] + how_many
        await self.wait_for(f"more {what}", lambda: self.tally[what] >= enough)

    async def order_digests(self):
        """In new channels each minute, so that a run sees many digests fall due."""
        # A digest repeats its goals' open cards, and so many copies would be most of the work.
        await Goal(self, "quinces", self.slack.add_user("UQUIET", "Quentin").id, steps=0).apply()
        for number in count():
            due = (datetime.now(UTC) + timedelta(seconds=70)).replace(second=0, microsecond=0)
            channels = [self.slack.add_channel(f"CDIGEST{number}{each}", "digest").id for each in "AB"]
            await asyncio.gather(*(self._order_digest(channel, due) for channel in channels))
            await self.until(lambda due=due: self.winding_down or datetime.now(UTC) > due)
            if self.winding_down:
                return

    async def _order_digest(self, channel, due):
        order = await self.slack.say(ANA, channel, f"{PULSE} digest here {due:%H:%M} quinces")
        await self.until(lambda: self.slack.messages(channel, thread_ts=order.ts))
        self.digests[channel] = due if datetime.now(UTC) < due else None

    async def endure(self, faults, least, *more_work):
        """Runs the stream under `faults`, and until `least` of each thing has happened. Gives the figures."""
        began, problems = time.monotonic(), []
        await self.wait_for("a socket", lambda: self.slack.delivery.sockets.open)
        async with asyncio.TaskGroup() as tasks:
            activities = [
                *(each for goal in (*self.goals, self.desk) for each in goal.activities()),
                *more_work,
            ]
            stream = [tasks.create_task(each) for each in activities]
            weather = tasks.create_task(self.slack.misbehave())
            try:
                await faults
                with suppress(Stuck):
                    await self.wait_for("enough", lambda: not checks.lacking(self, least))
            except Stuck as stuck:
                problems.append(f"The faults waited in vain for {stuck}.")
            weather.cancel()
            self.slack.heal()
            self.hook.is_rough = False
            self.winding_down = True
            problems += await self._come_to_rest(stream)
            for task in stream:
                task.cancel()
        problems += checks.in_slack(self) + checks.at_the_destinations(self)
        # What is read now is on disk, and in no process's memory.
        for name, server in list(self.servers.items()):
            await server.kill()
            await (await self.start(name)).serving()
        problems += await checks.in_the_api(self) + checks.lacking(self, least) + checks.in_the_log(self)
        assert not problems, "\n".join([f"With seed {self.seed}:", *problems])
        return checks.figures(self) | {"seconds": round(time.monotonic() - began)}

    async def _come_to_rest(self, stream):
        """Only here does the run look into the store, to know that nothing more is coming."""
        store, waiting = self.store, {}
        counts = "SELECT " + ", ".join(f"(SELECT count(*) FROM {rows})" for rows in UNFINISHED.values())
        with suppress(TimeoutError):
            async with asyncio.timeout(self.patience):
                while True:
                    owed = {
                        "activities": sum(not task.done() for task in stream),
                        "replies": checks.owed(self),
                    }
                    [found] = await asyncio.to_thread(sql, store, counts)
                    waiting = owed | dict(zip(UNFINISHED, found, strict=True))
                    if not any(waiting.values()):
                        return []
                    await asyncio.sleep(PAUSE)
        return [f"It never came to rest: {waiting}"]


class Stuck(Exception):
    pass
