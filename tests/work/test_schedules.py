"""Runs that Pulse starts by the clock."""

from datetime import timedelta

import pytest

from bot.actions.folder_sync import apply
from bot.admin.store import open_store
from bot.spec.folder import read_folder
from tests.agent.kit import newsletter, ran
from tests.work.kit import GROWTH, details, finish, pulse_tries, rewrite, set_autonomy, with_steps

# The world begins at 10:00.
AT_ELEVEN = {"cron": "0 11 * * *", "route": "growth"}
WHOLE_DAYS = timedelta(days=1)


def run_cards(world):
    return [each for each in world.dms() if "Run it" in each.buttons]


async def test_an_applied_schedule_is_standing_permission_and_runs_once_each_time(world):
    letter = await newsletter(world, schedules=[AT_ELEVEN], autonomy={"run": "ask"})
    await world.wait(minutes=59)
    assert ran(letter) == []
    await world.wait(minutes=1)
    await world.restart()
    assert ran(letter) == GROWTH
    await world.wait(days=1, step=WHOLE_DAYS)
    assert ran(letter) == GROWTH * 2
    assert world.news() == []


@pytest.mark.parametrize("how", [{"route": ""}, {"route": "grwoth"}, {"external": True}])
async def test_a_schedule_that_is_external_or_has_lost_its_route_starts_nothing(world, how):
    letter = await newsletter(world, routes={"growth": GROWTH}, schedules=[AT_ELEVEN | how])
    await world.wait(hours=3)
    assert (ran(letter), await letter.alarms()) == ([], ["no_run"])


async def test_after_downtime_only_the_newest_missed_run_is_made_up_and_each_is_recorded(world):
    letter = await newsletter(world, schedules=[AT_ELEVEN])
    await world.restart(after=timedelta(days=3))
    assert ran(letter) == GROWTH
    assert (await details(world)).count("A run of growth was skipped (I was down") == 2


async def test_a_schedule_applied_during_downtime_has_missed_nothing(world):
    drafts = {"cron": "0 11 * * *", "route": "drafts"}
    letter = await newsletter(world, schedules=[drafts])
    await world.stop()
    world._frozen.tick(timedelta(days=2))
    rewrite(letter, schedules=[drafts, AT_ELEVEN])
    store = open_store(world.settings)
    with store.transaction() as tx:
        apply(tx, read_folder(letter.folder))
    store.close()
    await world.start()
    assert ran(letter) == ["draft"]


@pytest.mark.parametrize("word", ["hold", "pause"])
async def test_what_falls_due_on_hold_or_in_a_pause_is_not_made_up(world, word):
    letter = await newsletter(world, schedules=[AT_ELEVEN])
    await world.say(word)
    await world.wait(hours=2)
    await world.say("resume")
    assert ran(letter) == []
    assert "growth was skipped" in await details(world)
    await world.wait(days=1, step=WHOLE_DAYS)
    assert ran(letter) == GROWTH


async def test_behind_a_slow_run_only_one_more_waits(world, latch):
    often = {"cron": "*/5 * * * *", "route": "drafts"}
    letter = await newsletter(world, schedules=[often], **with_steps(draft=latch.step()))
    world.patient = False
    await world.wait(minutes=5)
    await latch.reached()
    await world.wait(minutes=15, step=timedelta(minutes=5))
    assert ran(letter) == ["draft"]
    for _ in range(4):
        latch.release()
    await finish(world)
    assert ran(letter) == ["draft"] * 2


async def test_past_the_budget_a_schedule_asks_on_one_card(world):
    letter = await newsletter(world, schedules=[AT_ELEVEN], budget={"monthly_usd": 5})
    await letter.run(cost_usd=6)
    await world.wait(hours=1)
    await world.wait(days=1, step=WHOLE_DAYS)
    card = run_cards(world)[0]
    assert "this month’s budget" in card.shown
    assert ran(letter) == []
    await world.click(card, "Run it")
    assert (ran(letter), run_cards(world)) == (GROWTH, [])


async def test_a_raised_budget_lets_the_schedule_go_on_and_takes_its_card_away(world):
    letter = await newsletter(world, schedules=[AT_ELEVEN], budget={"monthly_usd": 5})
    await letter.run(cost_usd=6)
    await world.wait(hours=1)
    await set_autonomy(world, budget="$20")
    await world.wait(days=1, step=WHOLE_DAYS)
    assert (ran(letter), run_cards(world)) == (GROWTH, [])


async def test_a_schedule_that_pulse_changed_unasked_runs_only_while_its_levels_are_auto(model, world):
    letter = await newsletter(world, schedules=[AT_ELEVEN], autonomy={"change": "auto", "outward": "auto"})
    await pulse_tries(model, world, "change_plan", edit="schedule", name="growth", value="0 11,12 * * *")
    await world.wait(hours=1)
    await set_autonomy(world, outward="Ask me first")
    await world.wait(hours=1)
    assert ran(letter) == GROWTH
    assert len(run_cards(world)) == 1


async def test_a_change_of_schedule_that_was_approved_is_standing_permission(model, world):
    letter = await newsletter(world, schedules=[AT_ELEVEN])
    _, card = await pulse_tries(
        model, world, "change_plan", edit="schedule", name="growth", value="30 10 * * *"
    )
    await world.click(card, "Accept")
    await world.wait(hours=2, step=timedelta(hours=1))
    assert ran(letter) == GROWTH
