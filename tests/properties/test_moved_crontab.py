"""A crontab of 25 jobs, moved by one command, through a month in which the clocks change twice."""

import json
import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from random import Random
from zoneinfo import ZoneInfo

from cronsim import CronSim
from sqlmodel import SQLModel, col, create_engine, select

from bot import consequences
from bot.actions.folder_sync import apply
from bot.actions.refresh import up_to_date
from bot.config.settings import Settings
from bot.lib import clock
from bot.lib.cron import NICKNAMES
from bot.messages.people import person
from bot.messages.views import read_view
from bot.reports import daily
from bot.runs import runs
from bot.runs.run_reports import RunReport
from bot.spec.folder import read_folder
from bot.workflows.queries import named
from jobs.screens import Screen, draw
from storage.changes import TrackedSession
from storage.tables import Alarm, Membership, Message, Via
from tests.folder.test_moving import OFFICE
from tests.operating.machine import BIN
from tests.world import ANA

FIRST, LAST = datetime(2027, 2, 28, 12, tzinfo=UTC), datetime(2027, 4, 1, tzinfo=UTC)
MACHINES_ZONE = "Europe/Berlin"
# By job: what goes wrong, on which days of March, and the alarm that must follow.
FAULTS = {
    "pg-dump-crm": ("skips", [3], "no_run"),
    "backup": ("fails", [6], "failing"),
    "feeds-index": ("hangs", [10], "stuck"),
    "artisan-queue-retry": ("fails", [12], "failing"),
    "sync-stock": ("fails", [16, 17, 18], "failing"),
    "newsletter": ("skips", [20], "no_run"),
    "rates": ("skips", range(25, 33), "no_run"),
}


def firings(crontab):
    """When cron starts each line that reports, read from the new crontab and not from the workflow."""
    zone = MACHINES_ZONE
    for line in crontab.splitlines():
        zone = line.removeprefix("CRON_TZ=") if line.startswith("CRON_TZ=") else zone
        if job := re.match(r"(.*?)\s+\$PULSE run --route (\S+)", line):
            times = CronSim(NICKNAMES.get(job[1], job[1]), FIRST.astimezone(ZoneInfo(zone)))
            yield job[2], [at.astimezone(UTC) for at in takewhile(lambda at: at < LAST, times)]


def month_of(jobs):
    """The reports in their order, and when each job's fault began."""
    dice, reports, began = Random(0), [], {}
    for route, times in jobs.items():
        usual, (fault, days, _) = dice.choice([2, 20, 90, 400]), FAULTS.get(route, (None, [], None))
        for due in times:
            does = fault if due.month == 3 and due.day in days else None
            start = due + timedelta(seconds=dice.uniform(0.5, 3))
            end = start + timedelta(seconds=usual * dice.uniform(0.75, 1.3))
            run = {"id": f"{route}-{due}", "route": route, "started_at": start}
            outcome = {"status": "failed", "error": "Exit code 1"} if does else {"status": "succeeded"}
            if does:
                began.setdefault(route, due)
            if does != "skips":
                reports.append((start, run | {"status": "started"}))
            if does not in ("skips", "hangs"):
                reports.append((end, run | outcome | {"ended_at": end}))
    return sorted(reports, key=lambda each: each[0]), began


class Server:
    """Takes reports, meets each deadline at its time, and draws each message as it is sent."""

    def __init__(self, tx, folder):
        self.tx, self.now, self.told, self.read_up_to = tx, FIRST, [], 0
        self.settings = Settings(_env_file=None)
        with clock.turned_to(FIRST):
            person(tx, ANA).membership = Membership.MEMBER
            apply(tx, read_folder(folder))
            self.goal = named(tx, "office")
            self.read_up_to = max(tx.exec(select(Message.id)).all())

    def wait_until(self, moment):
        while (due := min(self.goal.alarms_due_at, self.goal.daily_due_at)) <= moment:
            self.now = max(due, self.now)
            with clock.turned_to(self.now):
                up_to_date(self.tx, self.goal)
                daily.check(self.tx, self.goal.id)
                self.deliver()
        self.now = moment

    def take(self, moment, report):
        self.wait_until(moment)
        with clock.turned_to(moment):
            runs.record(self.tx, self.goal, RunReport(**report))
            self.tx.flush()

    def deliver(self):
        new = select(Message).where(Message.via == Via.DM, Message.id > self.read_up_to)
        for message in self.tx.exec(new.order_by(col(Message.id))).all():
            view, self.read_up_to = read_view(message.view), message.id
            drawn = draw(Screen(self.tx, self.settings, person(self.tx, ANA)), view)
            self.told.append((self.now, view.show, drawn))


def test_each_fault_is_told_once_by_its_jobs_name_and_nothing_else_is(tmp_path):
    command = [f"{BIN}/pulse", "init", "office", "--owner", ANA, "--from", "-"]
    on_the_machine = {"cwd": tmp_path, "env": os.environ | {"TZ": MACHINES_ZONE}}
    crontab = subprocess.check_output(command, input=OFFICE.read_text(), text=True, **on_the_machine)
    jobs = dict(firings(crontab))
    reports, began = month_of(jobs)
    assert len(jobs) == 25 and len(reports) > 1_500

    engine = create_engine("sqlite://")
    SQLModel.metadata.create_all(engine)
    with TrackedSession(engine, consequences.follow) as tx:
        server = Server(tx, tmp_path / "office")
        for moment, report in reports:
            server.take(moment, report)
        server.wait_until(LAST)
        alarms = tx.exec(select(Alarm).order_by(col(Alarm.id))).all()
    engine.dispose()

    def named_in(text):
        return [route for route in jobs if re.search(rf"(?i)(?<![\w-]){route}(?![\w-])", text)]

    assert [(each.subject, each.kind) for each in alarms] == [(job, FAULTS[job][2]) for job in FAULTS]
    assert [each.subject for each in alarms if not each.closed_at] == ["rates"]
    announced = [(at, drawn) for at, show, drawn in server.told if show == "alarms"]
    assert [named_in(drawn.summary) for _, drawn in announced] == [[job] for job in FAULTS]
    for (at, _), job in zip(announced, FAULTS, strict=True):
        assert timedelta(0) < at - began[job] < timedelta(minutes=61), job
    # The daily message notes an alarm's end, and lists one that is still open.
    for at, show, drawn in server.told:
        about = named_in(json.dumps(drawn.blocks).replace("\\n", " "))
        assert show == "weekly" or (show in ("alarms", "daily") and about), drawn
        assert all(job in began and began[job] < at for job in about), drawn
