"""Replays ten goals for 90 days against the model's stand-in, and counts what Pulse really sends it."""

import argparse
import asyncio
import json
import random
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import repeat
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from freezegun import freeze_time

import bot.agent.model  # noqa: F401  # Models with dates in them cannot be defined while the clock is frozen.
from bot.agent.compaction import frame
from bot.wakeups.meter import Tokens
from sandbox.slack import Slack
from tests.agent.kit import PLAN
from tests.model import rules
from tests.model.scripts import Request, call, routine, say
from tests.model.server import Model
from tests.world import START, World, furnish

GOALS, DAYS, MONTH = 10, 90, 30
TALKS_EVERY_DAYS = 14
# Whether the goals are checked at different times, and whether their owners write.
SCENARIOS = {
    "checked at one time": (False, False),
    "and each owner writes every fortnight": (False, True),
    "and they are checked an hour apart": (True, True),
}
SOUL = """## Objective

Grow the newsletter to 12,000 subscribers who open it, by writing what working engineers want to forward.

## Success Criteria

- 12,000 subscribers by the end of June.
- The open rate stays above 40%.

## Constraints

- Nothing is published on a weekend, and no list is ever bought.
"""
SPEECH = (
    "We are on track: the number has risen steadily for three weeks, a little above the pace that the target "
    "needs. The growth route ran on each of those days and none of its runs failed. Nothing waits on you."
)


def colleague(request: Request) -> Any:
    """Reads once before it speaks, and finds the goal's module due at every other review."""
    if request.kind == "talk":
        return say(SPEECH) if request.step else call("read", what="overview")
    if request.kind == "hand_over":
        return say(f"{SPEECH} The owner asks for news every fortnight, and I have promised nothing.")
    if request.kind == "review_gate" and request.step:
        return call(
            "conclude", outcome="goal_work" if request.at.isocalendar().week % 2 else "none", summary="Due."
        )
    if request.kind == "review_work":
        reads = call("read", what="skill", name="goal-work") + call("read", what="history")
        return call("conclude", outcome="goal_work", summary=SPEECH) if request.step else reads
    return routine(request)


async def replay(home: Path, *, apart: bool, talking: bool, seed: int) -> list[Request]:
    slack, dice = Slack(), random.Random(seed)
    furnish(slack)
    model = Model()
    model.otherwise = colleague
    with freeze_time(START.replace(hour=1), real_asyncio=True) as frozen:
        await asyncio.gather(slack.start(), model.start())
        world = World(slack, home, frozen)
        await world.start(**model.settings)
        hours = [8 + place * apart for place in range(GOALS)]
        goals = [await _goal(world, f"letter-{place}", hour) for place, hour in enumerate(hours)]
        for day in range(DAYS):
            midnight = START.replace(hour=0) + timedelta(days=day)
            await world.wait_until(midnight + timedelta(hours=6), step=timedelta(days=1))
            for goal in goals:
                await goal.run(route="growth", cost_usd=round(dice.uniform(0.3, 0.5), 2))
                await goal.report(6500 + 40 * day + dice.randint(-15, 15), run=f"run-{day + 1}")
            for hour in sorted(set(hours)):
                await world.wait_until(midnight + timedelta(hours=hour, minutes=-15), step=timedelta(days=1))
            await world.wait_until(midnight + timedelta(hours=20), step=timedelta(days=1))
            for place in range(GOALS) if talking else ():
                if day % TALKS_EVERY_DAYS == place:
                    await world.say("How are we doing?", user=_owner_of(f"letter-{place}"))
        await world.stop()
        await asyncio.gather(slack.stop(), model.stop())
    if model.refused:
        raise SystemExit(f"The stand-in refused a request: {model.refused[0]}")
    requests: list[Request] = model.requests
    return requests


async def _goal(world: World, slug: str, hour: int) -> Any:
    """Each has its own owner: one owner's goals would be checked together, whatever their times."""
    owner = world.slack.add_user(_owner_of(slug), slug).id
    metrics = {"subscribers": {"target": 12_000, "by": "2027-06-30"}}
    goal = await world.goal(
        slug, soul=SOUL, owner=owner, **PLAN | {"metrics": metrics, "check_at": f"{hour:02}:00"}
    )
    await goal.history([5660 + 40 * day for day in range(21)])
    return goal


def _owner_of(slug: str) -> str:
    return "U" + slug.upper().replace("-", "")


def row(title: str, requests: Sequence[Request]) -> str:
    """A check is charged its own requests, and its share of the hand-overs."""
    months: defaultdict[int, list[Request]] = defaultdict(list)
    for request in requests:
        months[(request.at.date() - START.date()).days // MONTH].append(request)
    per_check = []
    for month in sorted(months):
        checks = sum(each.kind == "check" and each.step == 0 for each in months[month])
        sent = sum(each.weighted_tokens for each in months[month] if each.kind in ("check", "hand_over"))
        per_check.append(sent / checks)
    longest = 1 + max(each.step for each in requests if each.kind == "check")
    hand_overs = sum(each.kind == "hand_over" for each in requests)
    dollars = sum(_input_cost(each) for each in requests) / GOALS / len(months)
    by_month = " / ".join(f"{each:,.0f}" for each in per_check)
    return f"| {title} | {longest} | {fmean(per_check):,.0f} | {by_month} | {hand_overs} | ${dollars:.2f} |"


def measured(title: str, seed: int) -> str:
    apart, talking = SCENARIOS[title]
    with TemporaryDirectory() as home:
        return row(title, asyncio.run(replay(Path(home), apart=apart, talking=talking, seed=seed)))


def _input_cost(request: Request) -> float:
    usage = request.usage
    sent = Tokens(
        usage["input_tokens"], usage["cache_creation_input_tokens"], usage["cache_read_input_tokens"], 0
    )
    return sent.cost(request.body["model"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    fixed = json.loads(frame())
    size = sum(map(rules.tokens, [*fixed["tools"], {"text": fixed["system"]}])) + rules.TOOL_USE_TOKENS
    print(f"Instructions and {len(fixed['tools'])} tools: {size:,} tokens.\n")
    print("| Ten goals | Requests | Weighted tokens | By month | Hand-overs | Input, a goal a month |")
    print("|---|---|---|---|---|---|", flush=True)
    with ProcessPoolExecutor() as pool:
        for line in pool.map(measured, SCENARIOS, repeat(seed)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
