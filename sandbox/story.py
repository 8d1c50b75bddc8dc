"""What the demo opens on: a quiet newsletter, a drop in signups, a waiting decision and a healthy goal."""

import asyncio
import os
import random
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp
from sqlmodel import Session

from bot.actions.workflow_edits import create
from bot.spec import WorkflowSpec
from bot.spec.soul import write_soul
from bot.workflows import tokens
from sandbox.kit.tree import Json
from sandbox.slack import Slack
from storage.database import Database

OWNER, COLLABORATOR, MEMBER, CHANNEL = "UANA", "UBEN", "UCLEO", "CGOALS"
SCRIPT = Path(__file__).parent.parent / "examples" / "wait_for_approval.py"
INTRO = (
    "Pulse holds the goals of automated workflows. Ana owns four: a newsletter that went quiet, trials that "
    "fell yesterday, an outreach script that waits for her answer, and a waitlist that is doing well, and so "
    "sends nothing."
)
TIPS = [
    "Press *Accept* or *Change* on the Outreach card, and watch the waiting script go on.",
    "Point at Substack’s alarm, press *Reply in thread* and write `report 6,702`.",
    "Say what the drop in Trials is, or look closer with `/pulse why trials` and `/pulse chart trials`.",
    "In #goals, write `@Pulse substack-pulse how are we doing?`",
    "Try `/pulse status waitlist`, or open a goal in Home.",
    "Make a goal with `/pulse new`. The line that it gives works from your terminal.",
    "At the top right, become Cleo, who steers no goal. Try `/pulse pause substack`.",
]


def furnish(slack: Slack) -> None:
    slack.add_user(OWNER, "Ana", admin=True, title="owner and admin")
    slack.add_user(COLLABORATOR, "Ben", title="collaborator")
    slack.add_user(MEMBER, "Cleo", title="member")
    slack.add_channel(CHANNEL, "goals")
    slack.opening, slack.intro, slack.tips = (OWNER, slack.dm(OWNER)), INTRO, TIPS


@asynccontextmanager
async def told(slack: Slack, database: Database, url: str) -> AsyncIterator[None]:
    """Inside, the history is in, the digest is posted and the script waits for its answer."""
    await slack.connected()
    held = {}
    async with aiohttp.ClientSession(url, raise_for_status=True) as api:
        for settings, objective, reports in (_newsletter(), _waitlist(), _trials(), _outreach()):
            held[settings["slug"]] = token = await database.write(_set_goal, settings, objective)
            for path, body in reports:
                (await api.post(path, json=body, headers={"Authorization": f"Bearer {token}"})).release()
    script = await asyncio.create_subprocess_exec(
        sys.executable,
        str(SCRIPT),
        env=os.environ | {"PULSE_URL": url, "PULSE_TOKEN": held["outreach"]},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = asyncio.create_task(_show_output(slack, script))
    try:
        await _post_digest(slack)
        yield
    finally:
        # Left alone, the script would wait for Pulse to come back for ever.
        with suppress(ProcessLookupError):
            script.terminate()
        await asyncio.gather(output, script.wait())


async def _post_digest(slack: Slack) -> None:
    await slack.until(
        lambda: any("Accept" in message.buttons for message in slack.messages(slack.dm(OWNER))), 30
    )
    for words in ("digest here 09:00", "digest now"):
        if reply := await slack.command(OWNER, CHANNEL, words):
            slack.remove(reply)
    await slack.until(lambda: slack.messages(CHANNEL), 30)


async def _show_output(slack: Slack, script: asyncio.subprocess.Process) -> None:
    terminal = slack.terminal(f"python examples/{SCRIPT.name}")
    while script.stdout and (line := await script.stdout.readline()):
        terminal.write(line.decode(errors="replace"))


# A goal's settings, its objective, and what its workflow has posted.
Chapter = tuple[Json, str, list[tuple[str, Json | list[Json]]]]
RUNS, READINGS, NOTES = "/v1/runs", "/v1/readings", "/v1/notes"


def _newsletter() -> Chapter:
    """Its readings stopped three weeks ago. Nine green runs only checked drafts, then those stopped too."""
    settings = {
        "slug": "substack",
        "metrics": {"subscribers": {"target": 7500, "by": _day(88)}},
        "schedules": [
            {"cron": "0 8 * * *", "route": "drafts", "external": True},
            {"cron": "0 8 * * *", "route": "growth", "external": True},
        ],
    }
    runs = [_run("drafts", days) for days in range(-12, -21, -1)] + [_run("growth", -21)]
    readings = _rising("subscribers", last=6490, on=-21, pace=9)
    return settings, "Grow the newsletter to 7,500 subscribers who open it.", [*runs, (READINGS, readings)]


def _waitlist() -> Chapter:
    settings = {
        "slug": "waitlist",
        "metrics": {"signups": {"target": 2000, "from": _day(-38), "by": _day(60)}},
    }
    readings = _rising("signups", last=1240, on=0, pace=17)
    return (
        settings,
        "Have 2,000 people waiting on the day of the launch.",
        [_run("", 0), (READINGS, readings)],
    )


def _trials() -> Chapter:
    """Yesterday nearly nothing came from Reddit, a day after the signup form was changed."""
    settings = {"slug": "trials", "metrics": {"trials": {"kind": "count"}}, "no_run_after": "off"}
    dice, readings = random.Random("trials"), []
    for days in range(-56, 0):
        for channel, usual in {"reddit": 4 if days == -1 else 45, "search": 35, "direct": 20}.items():
            trials = round(dice.gauss(usual, usual / 16))
            readings.append(
                {"metric": "trials", "value": trials, "at": _day(days), "labels": {"channel": channel}}
            )
    note = NOTES, {"text": "new signup form", "at": _day(-2)}
    return settings, "Start more trials every week.", [note, (READINGS, readings)]


def _outreach() -> Chapter:
    leads = {
        "kind": "count",
        "unit": "leads",
        "target": 500,
        "from": _day(-45),
        "by": _day(50),
        "fresh_for": "9d",
    }
    settings = {"slug": "outreach", "metrics": {"contacted": leads}, "no_run_after": "9d"}
    weeks = zip(range(-42, 0, 7), (35, 40, 28, 40, 31, 38), strict=True)
    readings = [{"metric": "contacted", "value": sent, "at": _moment(days)} for days, sent in weeks]
    return (
        settings,
        "Write to 500 good leads this season, and never spam.",
        [_run("", -7), (READINGS, readings)],
    )


def _set_goal(tx: Session, settings: Json, objective: str) -> str:
    spec = WorkflowSpec.model_validate(settings | {"owner": OWNER, "collaborators": [COLLABORATOR]})
    return tokens.issue(tx, create(tx, spec, write_soul(objective, "The target is met by its date."), OWNER))


def _rising(metric: str, *, last: int, on: int, pace: int) -> list[Json]:
    dice, readings = random.Random(metric), []
    for days in range(on, on - 40, -1):
        readings.append({"metric": metric, "value": last, "at": _moment(days)})
        last -= round(dice.gauss(pace, pace / 2))
    return readings


def _run(route: str, days: int, status: str = "succeeded") -> tuple[str, Json]:
    return RUNS, {"id": f"{route}{days}", "status": status, "route": route or None, "ended_at": _moment(days)}


def _moment(days: int) -> str:
    now = datetime.now(UTC)
    return (
        now.replace(hour=8, minute=4, second=0) + timedelta(days=days) if days else now - timedelta(hours=2)
    ).isoformat()


def _day(days: int) -> str:
    return _moment(days)[:10]
