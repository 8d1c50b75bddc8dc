"""Any mix of readings, corrections, imports, undos and edits, by any way, gives a plain model's figures."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from statistics import fmean
from zoneinfo import ZoneInfo

import pytest

from bot.metrics.readings import day_sums, time_series
from bot.workflows.queries import named
from tests.history.kit import drop
from tests.world import ANA, START

STEPS = 60
KINDS = {"sales": "count", "members": "level", "speed": "rate"}
ZONES = ["UTC", "Asia/Tokyo", "America/Los_Angeles"]
DATED_TARGET = {"target": 9_000_000, "by": "2027-03-31"}
TARGETS = [DATED_TARGET, DATED_TARGET, {"target": 9_000_000, "per": "month"}, {}]


@dataclass(eq=False)
class Said:
    metric: str
    value: float
    day: date
    at: datetime
    action: str | None = None
    # What it takes the place of: "nothing", its "moment", its "date" or, from a file, the "whole day".
    over: str = "nothing"
    channel: str | None = None

    def replaces(self, earlier):
        kind, same_action = KINDS[self.metric], earlier.action == self.action
        if earlier.channel != self.channel:
            if self.over == "whole day":
                return not (self.channel and earlier.channel)
            is_total = self.over == "date" and not (self.action or self.channel)
            return is_total and kind == "count" and earlier.over == "whole day"
        if self.over == "moment":
            return same_action and earlier.at == self.at and earlier.over in ("nothing", "moment")
        if self.over == "date":
            return same_action or kind == "level" or (kind == "rate" and not self.action)
        return self.over == "whole day"


def figures(log, metric, today):
    days = {}
    for said in (each for each in log if each.metric == metric):
        days[said.day] = [*(each for each in days.get(said.day, []) if not said.replaces(each)), said]
    if KINDS[metric] == "count":
        return {day: sum(each.value for each in standing) for day, standing in days.items()}
    if KINDS[metric] == "rate":
        return {day: fmean(each.value for each in whole(standing)) for day, standing in days.items()}
    before = max((day for day in days if day < today), default=None)
    lasts = {
        day: {each.channel: each for each in sorted(standing, key=lambda each: each.at)}
        for day, standing in days.items()
    }
    if any(lasts.get(today, ())) and any(lasts.get(before, ())):
        lasts[today] = lasts[before] | lasts[today]
    return {day: sum(each.value for each in whole(last.values())) for day, last in lasts.items()}


def whole(standing):
    return [each for each in standing if not each.channel] or standing


class Story:
    """Does things to Pulse as its users would, and keeps a log of what they said."""

    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.log, self.undos, self.dates, self.moments = [], [], [], []
        self.zone, self.order, self.target = "UTC", list(KINDS), DATED_TARGET

    async def apply(self):
        metrics = {name: {"kind": KINDS[name], "fresh_for": "90d"} for name in self.order}
        metrics["sales"] |= self.target
        self.goal = await self.world.goal(metrics=metrics, timezone=self.zone, no_run_after="off")

    def day_of(self, moment):
        return moment.astimezone(ZoneInfo(self.zone)).date()

    def value(self):
        return self.random.randrange(10_000, 40_000) / 100

    def metric(self):
        return self.random.choice(["sales", *KINDS])

    def channel(self):
        return self.random.choice([None, None, "reddit", "search"])

    def at(self, moment, metric=None, **more):
        return Said(metric or self.metric(), self.value(), self.day_of(moment), moment, **more)

    def for_a_date(self, metric=None, action=None):
        """Often the very figure that was given before, which may since have been added to or undone."""
        day = self.day_of(self.world.now) - timedelta(days=self.random.randrange(2))
        said = Said(metric or self.metric(), self.value(), day, None, action, "date")
        if self.dates and not (metric or action) and self.random.random() < 0.4:
            said = replace(self.random.choice(self.dates[-3:]), action=None, over="date", channel=None)
        said.at = datetime.combine(said.day, time(), ZoneInfo(self.zone)).astimezone(UTC)
        self.dates.append(said)
        return said

    def reports(self):
        """Gives one or a few readings for the API, having logged them."""
        action = self.random.choice([None, None, "ads", "seo"])
        if self.random.random() < 0.5:
            said = [replace(self.for_a_date(action=action), channel=self.channel())]
        elif self.moments and self.random.random() < 0.3:
            said = [replace(self.moments.pop(), value=self.value(), over="moment")]
        else:
            first = self.at(self.world.now - timedelta(seconds=self.random.uniform(1, 99_999)), action=action)
            first.channel = self.channel()
            said = [first, *(replace(first, value=self.value()) for _ in range(self.random.randrange(3)))]
            self.fresh.append(first)
        self.log += said
        return [
            {"metric": each.metric, "value": each.value, "action": each.action}
            | {"at": each.day if each.over == "date" else each.at}
            | {"labels": each.channel and {"channel": each.channel}}
            for each in said
        ]

    async def post(self):
        self.fresh = []
        body = [report for _ in range(self.random.choice([1, 1, 4])) for report in self.reports()]
        self.moments += self.fresh
        for _ in range(self.random.choice([1, 2])):
            await self.goal.post("/v1/readings", body if len(body) > 1 else body[0])

    async def ping(self):
        self.log.append(said := self.at(self.world.now, channel=self.channel()))
        rid = f"{self.random.getrandbits(32):08x}-0000-4000-8000-000000000000"
        path = f"/ping/{self.goal.ping_url.rpartition('/')[2]}?rid={rid}&metric={said.metric}:{said.value}"
        path += f"&label=channel:{said.channel}" * bool(said.channel)
        for _ in range(2):
            async with self.world.http.get(path) as reply:
                assert reply.status == 200

    async def word(self):
        self.log.append(said := self.at(self.world.now))
        [echo] = await self.world.say(f"report substack {said.value} {said.metric}")
        self.undos.append((echo, [said]))

    async def form(self):
        said = self.for_a_date()
        if said.day > self.day_of(self.world.now):
            return
        await self.world.click(await self.world.command("report substack"), "Type a reading")
        filled = {"metric": said.metric, "value": str(said.value), "at": str(said.day)}
        assert await self.world.submit(filled) == {}
        self.log.append(said)
        if self.random.random() < 0.4:
            await self.world.click(self.world.slack.modal(ANA), "Undo")
            self.log.remove(said)
        self.world.slack.close_modal(ANA)

    async def file(self):
        metric = self.metric()
        days = {each.day: each for each in (self.for_a_date(metric), self.for_a_date(metric))}
        said = [replace(each, over="whole day") for each in days.values()]
        if len(days) > 1 and KINDS[metric] != "level":
            said = [
                replace(each, channel=name, value=self.value())
                for each in said
                for name in ("reddit", "mail")
            ]
        rows = "".join(f"{each.day},{each.value},{each.channel or ''}\n" for each in said)
        receipt = await drop(self.world, f"Date,{metric},Channel\n{rows}")
        await self.world.click(receipt, "Import")
        self.log += said
        self.undos.append((receipt, said))

    async def undo(self):
        if self.undos:
            message, said = self.undos.pop(self.random.randrange(len(self.undos)))
            await self.world.click(message, "Undo")
            self.log = [each for each in self.log if each not in said]

    async def edit(self):
        self.zone, self.target = self.random.choice(ZONES), self.random.choice(TARGETS)
        self.order = list(dict.fromkeys([self.metric(), *KINDS]))
        await self.apply()

    async def wait(self):
        await self.world.wait(hours=self.random.choice([1, 7]), step=timedelta(hours=7))

    async def flood(self):
        """So many that Pulse keeps the days added up from here on."""
        said = [
            self.at(self.world.now - timedelta(seconds=n + 0.5), channel=self.channel())
            for n in range(day_sums.MOST_UNSUMMED + 1)
        ]
        self.log += said
        await self.goal.post(
            "/v1/readings",
            [
                {
                    "metric": e.metric,
                    "value": e.value,
                    "at": e.at,
                    "labels": e.channel and {"channel": e.channel},
                }
                for e in said
            ],
        )

    async def check(self):
        def read(tx):
            goal = named(tx, "substack")
            kinds = {name: time_series.Kind(kind) for name, kind in KINDS.items()}
            return {name: dict(time_series.daily(tx, goal, name, kinds[name], date.min)) for name in KINDS}

        today = self.day_of(self.world.now)
        for metric, days in (await self.world.pulse.services.database.read(read)).items():
            assert days == pytest.approx(figures(self.log, metric, today)), metric
        if self.order[0] == "sales" and self.target and (days := figures(self.log, "sales", today)):
            since = START.date() if "by" in self.target else START.date().replace(day=1)
            total = sum(value for day, value in days.items() if day >= since)
            assert (await self.goal.status())["value"] == pytest.approx(total)


@pytest.mark.parametrize("seed", range(3))
async def test_the_figures_are_those_of_a_plain_model(world, seed):
    story = Story(world, seed)
    await story.apply()
    await world.wait(days=1, step=timedelta(days=1))
    often = [story.post] * 4 + [story.undo, story.file, story.form] * 2
    moves = story.random.choices(
        [*often, story.ping, story.word, story.edit, story.edit, story.wait], k=STEPS
    )
    moves.insert(STEPS // 2, story.flood)
    for move in moves:
        await move()
        await story.check()
