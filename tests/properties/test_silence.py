"""Random weeks, beside a plain model of what happened: no all-clear comes over anything bad and untold."""

import random
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

DAYS = 24
HALF_A_DAY = timedelta(hours=12)
ALL_CLEAR = r"A quiet week|is on track"
# How a message tells of each trouble. The sync route may fail twice before it alarms.
TELLS = {
    "nightly fails": r"(?i)nightly[^\n]*fail",
    "sync fails": r"(?i)sync[^\n]*fail",
    "nightly is silent": r"(?i)nightly[^\n]*(missed|was due|I was down|Pulse was down)",
    "no number": r"(?i)not (being )?measured|no longer being measured|could not (be )?measure",
    "zero": r"\b0( uptime|%)",
}
FAILURES = ["/fail?", "/1?", "?state=fail&", "/2?metric=oops&"]


@dataclass
class Trouble:
    kind: str
    began: datetime
    told: bool = False
    ended: bool = False


class Story:
    def __init__(self, world, goal, chance):
        self.world, self.goal, self.chance = world, goal, chance
        self.troubles, self.alarms, self.all_clears = [], [], 0
        self.paused = False
        self.measured_at, self.source, self.source_days = world.now, "sound", 0

    def begins(self, kind):
        if not any(each.kind == kind and not each.ended for each in self.troubles):
            self.troubles.append(Trouble(kind, self.world.now))

    def ends(self, kind):
        for each in self.troubles:
            each.ended |= each.kind == kind

    def read_messages(self):
        for message in self.world.news():
            for each in self.troubles:
                if not each.told and re.search(TELLS[each.kind], message.shown):
                    each.told = True
                    self.alarms.append((message, each))
            if re.search(ALL_CLEAR, message.shown):
                self.all_clears += 1
                assert [each for each in self.troubles if not each.told] == [], message.shown
                assert not any(each.kind == "zero" and not each.ended for each in self.troubles), (
                    message.shown
                )
        for message, each in self.alarms:
            assert each.ended or "alarm is over" not in message.shown, (each, message.shown)

    async def until(self, hour, minute=0):
        moment = self.world.now.replace(hour=hour, minute=minute, second=0, microsecond=0)
        await self.world.wait_until(moment + timedelta(days=moment <= self.world.now), step=HALF_A_DAY)
        self.read_messages()

    async def run(self, route, fails):
        ending = self.chance.choice(FAILURES) if fails else "?"
        self.begins(f"{route} fails") if fails else self.ends(f"{route} fails")
        self.ends(f"{route} is silent")
        async with self.world.http.post(f"{self.goal.ping_url}{ending}route={route}") as reply:
            assert reply.status < 500

    async def measure(self):
        if self.source_days <= 0:
            self.source = self.chance.choices(["sound", "zero", "unavailable", "silent"], [30, 1, 1, 1])[0]
            self.source_days = 1 if self.source == "sound" else self.chance.randint(1, 5)
        self.source_days -= 1
        if self.source == "silent":
            return
        self.measured_at = self.world.now
        self.begins("zero") if self.source == "zero" else self.source == "sound" and self.ends("zero")
        if self.source == "unavailable":
            self.begins("no number")
            await self.goal.report(metric="uptime", unavailable="The probe timed out.")
        else:
            self.ends("no number")
            await self.goal.report(0 if self.source == "zero" else 99.9, "uptime")

    async def night(self, *, eventful):
        await self.until(2, 5)
        nightly = self.chance.choices(["succeeds", "fails", "is silent", "is lost"], [40, 3, 1, 1])[0]
        if not eventful:
            nightly, self.source, self.source_days = "succeeds", "sound", 1
        if nightly == "is lost":
            await self.world.restart(after=timedelta(minutes=3))
        elif nightly != "is silent":
            await self.run("nightly", nightly == "fails")
        await self.run("sync", eventful and self.chance.random() < 0.07)
        await self.measure()
        await self.world.settle()
        self.read_messages()
        # While its owner has paused it, no run and no reading is expected.
        if nightly in ("is silent", "is lost") and not self.paused:
            await self.until(3, 0 if nightly == "is silent" else 3)
            self.begins("nightly is silent")
        if self.paused:
            self.measured_at = self.world.now
        elif self.world.now - self.measured_at > timedelta(days=3, hours=12):
            self.begins("no number")

    async def day(self, *, eventful):
        await self.until(14)
        world = self.world
        world.slack.heal()
        events = ["nothing", "pause", "snooze", "restart", "no posts", "no edits"]
        event = self.chance.choices(events, [20, 1, 2, 2, 2, 2])[0] if eventful else "nothing"
        if self.paused:
            self.paused = False
            await world.command("resume substack")
        elif event == "pause":
            await world.command("pause substack")
            self.paused = self.chance.random() < 0.5
            if not self.paused:
                await world.command("resume substack")
        elif event == "snooze":
            await world.command("snooze substack")
        elif event == "restart":
            await world.restart(after=timedelta(minutes=self.chance.choice([0, 3, 300])))
        elif event != "nothing":
            method = "chat.postMessage" if event == "no posts" else "chat.update"
            world.slack.fail(method, "internal_error", times=1_000, status=500)
        self.read_messages()


@pytest.mark.parametrize("seed", range(8))
async def test_no_all_clear_comes_over_anything_that_the_owner_was_not_told(world, seed):
    nightly = {"cron": "0 2 * * *", "external": True, "grace": "1h", "route": "nightly"}
    goal = await world.goal(
        metrics={"uptime": {"target": 99, "keep": True}},
        schedules=[nightly, nightly | {"route": "sync", "fail_after": 3}],
    )
    await goal.history([99.9] * 8, "uptime")
    story = Story(world, goal, random.Random(seed))
    for day in range(DAYS + 9):
        await story.night(eventful=day < DAYS)
        await story.day(eventful=day < DAYS)
    assert [each for each in story.troubles if not each.told] == []
    assert story.troubles and story.all_clears
