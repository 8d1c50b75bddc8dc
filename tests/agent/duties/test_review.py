"""The full review, and the details behind a goal's page."""

import asyncio

from tests.agent.duties.kit import CONCERN, calm, conclude, details, mornings
from tests.facts import Mentions
from tests.model.scripts import Failure, say

NO_GOAL = {"metrics": {}, "no_run_after": "off"}


def turns(model):
    return [each.kind.removeprefix("review_") for each in model.requests if each.step == 0]


def days_reviewed(model):
    return [each.at.day for each in model.turns("review_gate")]


async def test_with_a_goal_it_runs_in_the_goals_conversation_and_has_no_dashboard(model, world):
    await calm(world)
    await world.say("Think about referrals")
    model.on("review_gate", conclude("Goal work"))
    model.on("review_work", conclude("goal_work", "Referrals are untried."))
    model.on("review_finalize", conclude("done", "Try referrals next.", days=3))
    _, result = await world.say("review substack")
    assert turns(model) == ["talk", "gate", "work", "finalize"]
    assert "Think about referrals" in model.requests[-1].everything
    assert result.shown == "Review: Try referrals next."
    page = await details(world)
    assert page == Mentions("Try referrals next.", "due", "7 January")
    assert "Referrals are untried." in page


async def test_with_no_goal_each_review_is_fresh_and_each_module_has_one_receipt(model, world):
    await world.goal(**NO_GOAL)
    model.on("review_gate", conclude("architecture and technical"))
    sound = conclude("architecture", "The plan is sound.")
    model.on("review_work", sound + conclude("architecture", "Twice."), conclude("technical", "No faults."))
    model.on("review_dashboard", conclude("dashboard", "Backups run nightly."))
    await world.say("review substack")
    assert turns(model) == ["gate", "work", "dashboard", "finalize"]
    page = await details(world)
    assert all(each in page for each in ("The plan is sound.", "No faults.", "Backups run nightly."))
    assert "Twice." not in page

    await world.say("review substack")
    assert turns(model)[4:] == ["gate", "dashboard", "finalize"]
    assert len(model.turns("review_gate")[1].body["messages"]) == 1


async def test_an_invalid_dashboard_leaves_the_last_good_one_and_the_review_goes_on(model, world):
    await world.goal(**NO_GOAL)
    model.on("review_dashboard", conclude("dashboard", "All good."), *[conclude("dashboard", "x" * 700)] * 3)
    await world.say("review substack")
    _, result = await world.say("review substack")
    assert result.shown == "Review: Nothing stands out."
    assert "All good." in await details(world)


async def test_a_missing_receipt_gets_one_continuation_in_the_same_conversation(model, world):
    await calm(world)
    model.on("review_gate", conclude("goal_work"))
    model.on("review_work", say("I have looked."), conclude("goal_work"))
    _, result = await world.say("review substack")
    assert "I have looked." in model.asked("review_work")[1].everything
    assert result.shown == "Review: Nothing stands out."


async def test_a_receipt_that_is_still_missing_makes_the_review_partial(model, world):
    await calm(world)
    model.on("review_gate", conclude("goal_work"))
    _, result = await world.say("review substack")
    assert len(model.asked("review_work")) == 2
    assert result.shown == Mentions("partial", "no result", "goal work")
    assert "A partial review" in await details(world)


async def test_a_turn_that_goes_silent_makes_the_review_partial(model, stopped_world):
    world = stopped_world
    await world.start(pulse_model_timeout="1s")
    await calm(world)
    model.on("review_gate", lambda _: asyncio.Event().wait())
    _, result = await world.say("review substack")
    assert result.shown == Mentions("partial", "went silent")


async def test_nothing_overlaps_a_review_and_it_outlasts_a_restart(model, world):
    await calm(world)
    model.down = Failure(529, "overloaded_error")
    await world.say("review substack")
    [refusal] = await world.say("review substack")
    assert "already under way" in refusal.shown
    assert "review is under" in await details(world)
    model.down = None
    await world.restart()
    assert [each.shown for each in world.news()] == ["Review: Nothing stands out."]


async def test_it_comes_weekly_or_on_the_date_that_it_set(model, world):
    await calm(world)
    model.on("review_finalize", conclude("done"), conclude("done", days=30), conclude("done", days=2))
    await mornings(world, 11)
    assert days_reviewed(model) == [12, 14]


async def test_a_check_can_bring_it_forward_and_a_partial_one_is_in_the_daily_message(model, world):
    await calm(world)
    model.on("check", conclude("on_track", days=1))
    model.on("review_gate", say("Hm."), say("Hm."))
    [message] = await mornings(world, 3)
    assert days_reviewed(model) == [6]
    assert "only partial" in message.shown


async def test_with_no_model_a_review_says_what_it_needs(world):
    await calm(world)
    [reply] = await world.say("review substack")
    assert "ANTHROPIC_API_KEY" in reply.shown


async def test_details_list_concerns_activity_and_spend(world):
    letter = await calm(world, budget={"monthly_usd": 40})
    assert await details(world) == Mentions("no cost", "$40")
    await letter.run("interrupted", route="growth", error="Killed", cost_usd=1.5)
    await letter.post("/v1/concerns", CONCERN | {"summary": "Titles are cut off"})
    page = await details(world)
    assert page == Mentions("Titles are cut off", "low, open", "1 time")
    assert page == Mentions("growth was interrupted", "Killed")
    assert "reported $1.50" in page
