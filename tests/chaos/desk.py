"""A goal whose numbers come from a source, from dropped files and through a form."""

import asyncio
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import count

from sandbox.errors import Impossible
from tests.chaos.stream import Goal

DAYS_A_FILE = 5
# After this long with no reply, a person tries again.
PATIENCE_SECONDS = 5


def days_ago(number):
    return (datetime.now(UTC).date() - timedelta(days=number)).isoformat()


class Desk(Goal):
    def __init__(self, run):
        super().__init__(run, "figs", run.slack.add_user("UDESK", "Dora").id, steps=0)
        # The days that Pulse said it had; and by typed amount, whether it said so.
        self.fetched, self.imported, self.typed = [], [], {}

    def settings(self):
        source = {"sql": "select day, visits from traffic", "database": "traffic.db"}
        metrics = {"sales": {"unusual": False}, "visits": {"source": source}, "calls": {"kind": "count"}}
        self._to_the_source(f"create table traffic as select '{days_ago(1)}' as day, 100 as visits")
        return super().settings() | {"metrics": metrics, "no_run_after": "off"}

    def activities(self):
        for activity in (self._fetch, self._import, self._type):
            yield self._repeat(activity, 3, count(2))

    async def problems(self):
        async def listed(metric):
            return (await self.call(f"/v1/readings?limit=1000&metric={metric}"))["readings"]

        problems = []
        for metric, days in (("visits", self.fetched), ("sales", self.imported)):
            stored = Counter(each["day"] for each in await listed(metric) if each["value"] is not None)
            problems += [f"{metric} of {day} {stored[day]} times" for day in days if stored[day] != 1]
        stored = Counter(each["value"] for each in await listed("calls"))
        for amount, confirmed in self.typed.items():
            if not confirmed <= stored[amount] <= 1:
                problems.append(f"{amount} typed calls {stored[amount]} times")
        return problems

    def _to_the_source(self, statement):
        with closing(sqlite3.connect(self.folder / "traffic.db", timeout=30)) as source, source:
            source.execute(statement)

    def _times_said(self, words):
        return sum(words in self._run.shown(each) for each in self.messages())

    async def _soon(self, condition):
        with suppress(TimeoutError):
            await asyncio.wait_for(self._run.until(condition), PATIENCE_SECONDS)
        return condition()

    async def _say(self, text, **more):
        return await self._slack.say(self.owner, self._slack.dm(self.owner), text, **more)

    async def _fetch(self, number, dice):
        await asyncio.to_thread(
            self._to_the_source, f"insert into traffic values ('{days_ago(number)}', 100)"
        )
        # A fetch that was under way may have read the table too early, so the next one counts.
        enough = self._times_said("visits succeeded") + 2
        while self._times_said("visits succeeded") < enough:
            before = self._times_said("visits succeeded")
            await self._say("run figs visits")
            await self._soon(lambda before=before: self._times_said("visits succeeded") > before)
        self.fetched.append(days_ago(number))
        self._run.tally["days fetched"] += 1

    async def _import(self, number, dice):
        days = [days_ago(DAYS_A_FILE * number + each) for each in range(DAYS_A_FILE)]
        name, rows = f"file-{number}.csv", "".join(f"{day},500\n" for day in days)
        await self._say("figs", attach={name: f"Date,sales\n{rows}".encode()})

        def preview():
            return next(
                (each for each in self.messages() if each.metadata and name in self._run.shown(each)), None
            )

        await self._run.until(preview)
        while not (shown := self._run.shown(preview())).count("Imported"):
            if "Import" in preview().buttons:
                await self._slack.click(self.owner, preview(), "Import")
            await self._soon(lambda shown=shown: self._run.shown(preview()) != shown)
        self.imported += days
        self._run.tally["files imported"] += 1

    async def _type(self, amount, dice):
        def buttons():
            return [each for each in self.messages() if "Type a reading" in each.buttons]

        def form():
            return (view := self._slack.modal(self.owner)) and "submit" in view.definition

        if not buttons():
            await self._say("report figs")
            await self._run.until(buttons)
        self._slack.modals[self.owner].clear()
        await self._slack.click(self.owner, buttons()[0], "Type a reading")
        # A window that a kill has left empty is closed, and nothing was typed in it.
        if await self._soon(form):
            view = self._slack.modal(self.owner)
            with suppress(Impossible):
                await self._slack.submit(self.owner, {"metric": "calls", "value": str(amount)})
            self.typed[amount] = f"Added {amount} calls" in view.shown
            self._run.tally["forms confirmed"] += self.typed[amount]
