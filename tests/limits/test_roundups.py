"""Many goals that alarm together send their owner a few messages."""

import json
import re
from datetime import timedelta

from bot.actions import workflow_edits
from bot.spec import WorkflowSpec
from tests.facts import Mentions
from tests.world import ANA, BEN, SOUL


async def silent_goals(world, deadlines):
    def make(tx):
        for place, seconds in enumerate(deadlines):
            settings = {"slug": f"job-{place}", "owner": ANA, "collaborators": [BEN], "check_at": "05:00"}
            workflow_edits.create(tx, WorkflowSpec(**settings, no_run_after=f"{seconds}s"), SOUL, None)

    await world.pulse.services.database.write(make)
    await world.settle()
    world.news()


def named_in(messages):
    return sorted(int(place) for each in messages for place in re.findall(r"Job (\d+) has gone", each.shown))


async def test_150_goals_that_fall_silent_together_send_eight_messages(world):
    await silent_goals(world, [60] * 150)
    await world.wait(minutes=1)
    messages = world.news()
    assert len(messages) == 8
    assert named_in(messages) == list(range(150))
    assert all(len(json.dumps(each.blocks)) < 11_000 for each in messages)

    await world.wait(hours=20, step=timedelta(hours=20))
    daily, rest = world.news()
    assert daily.shown.count("is in trouble") == 10
    assert "140 more goals" in rest.shown


async def test_goals_that_fall_silent_seconds_apart_are_joined_and_can_be_acted_on(world):
    await silent_goals(world, range(60, 100, 5))
    await world.wait(seconds=100, step=timedelta(seconds=5))
    *own, roundup = world.news()
    assert (named_in(own), named_in([roundup])) == ([0, 1, 2], [3, 4, 5, 6, 7])

    await world.click(roundup, "Open")
    await world.click(world.slack.modal(ANA), "Pause the goal")
    assert roundup.shown == Mentions("Job 3", "is paused")

    await world.click(roundup, "Snooze all for a day")
    await world.wait(hours=25, step=timedelta(hours=25))
    assert named_in(world.news(BEN)) == [0, 1, 2]
    # Their daily checks fall due in the same jump, so some may be reminded of before the rest are joined.
    assert [place for place in named_in(world.news()) if place > 2] == [4, 5, 6, 7]
