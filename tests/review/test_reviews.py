"""Each revision gets one review from the model, and an unattended run waits for it."""

import pytest

from tests.agent.kit import PLAN, ran, step
from tests.facts import Mentions
from tests.model.scripts import Failure, call, say
from tests.review.kit import AT_ELEVEN, SOUND, SlowReview, revised
from tests.work.kit import GROWTH, begin, details, finish, reapply
from tests.world import BEN

ASKED = "Review first, or run now?"
MEND = call("change_plan", edit="route", name="growth", value="measure, draft", why="A step is misspelt.")
MISSPELT = {"routes": PLAN["routes"] | {"growth": ["measure", "darft"]}, "autonomy": {"change": "auto"}}


async def under_review(model, world, first=SOUND, **settings):
    review = SlowReview(model, world, first)
    letter = await world.goal(**AT_ELEVEN | settings)
    await review.begun()
    return letter, review


async def run_falls_due(model, world, first=SOUND, **settings):
    """The review began five minutes before it."""
    await world.wait(minutes=55)
    letter, review = await under_review(model, world, first, **settings)
    await world.wait(minutes=5)
    return letter, review


async def test_an_unchanged_clean_plan_runs_with_no_model_call(model, world):
    letter = await world.goal(**AT_ELEVEN)
    assert [each.kind for each in model.requests] == ["plan_review"]
    await reapply(world, letter, name="The letter")
    await world.restart()
    await world.wait(hours=1)
    await world.say("run drafts")
    assert ran(letter) == [*GROWTH, "draft"]
    assert len(model.requests) == 1


async def test_a_revision_is_reviewed_at_once_and_details_has_the_latest_verdict(model, world):
    letter = await world.goal(**PLAN)
    model.on("plan_review", call("conclude", outcome="flawed", summary="Five minutes is too short."))
    await reapply(world, letter, **revised(5))
    assert len(model.turns("plan_review")) == 2
    assert model.requests[-1].opening == Mentions("time limit", "step draft")
    shown = (await details(world)).partition("Activity")[0]
    assert "Five minutes is too short." in shown
    assert "Nothing stands out." not in shown


async def test_revisions_made_during_a_review_share_the_next(model, world):
    letter, review = await under_review(model, world)
    await reapply(world, letter, **revised(5))
    await reapply(world, letter, routes=PLAN["routes"] | {"count": ["measure"]})
    await review.finish()
    _, second = model.turns("plan_review")
    assert second.opening == Mentions("time limit", "step draft")
    assert "the route count" in second.opening


async def test_a_scheduled_run_waits_for_the_review(model, world):
    letter, review = await run_falls_due(model, world)
    await world.wait(minutes=5)
    assert ran(letter) == []
    await review.finish()
    assert ran(letter) == GROWTH


async def test_a_run_does_not_wait_past_a_quarter_of_an_hour(model, world, latch):
    letter, review = await run_falls_due(model, world, steps=PLAN["steps"] | {"measure": latch.step()})
    await world.wait(minutes=11)
    await latch.reached()
    latch.release()
    await review.finish()
    assert ran(letter) == GROWTH


async def test_the_reviews_own_mend_counts_as_reviewed_and_the_run_goes_on(model, world):
    letter, review = await run_falls_due(model, world, MEND, **MISSPELT)
    await review.finish()
    [turn] = model.turns("plan_review")
    assert "step darft" in turn.opening
    assert ran(letter) == ["measure", "draft"]


async def test_a_mended_run_goes_on_though_another_waited_ahead_of_it(model, world):
    both = [{"cron": "0 11 * * *", "route": route} for route in ("drafts", "growth")]
    letter, review = await run_falls_due(model, world, MEND, **MISSPELT, schedules=both)
    await review.finish()
    assert ran(letter) == ["draft", "measure", "draft"]


async def test_a_mended_run_goes_on_though_its_turn_comes_only_after_the_review(model, world, latch):
    await world.wait(minutes=55)
    steps = PLAN["steps"] | {"count": latch.step()}
    letter, review = await under_review(model, world, MEND, **MISSPELT, steps=steps)
    await begin(world, latch, "run count")
    await world.wait(minutes=5)
    await review.finish_alone()
    latch.release()
    await finish(world)
    assert ran(letter) == ["count", "measure", "draft"]


async def test_the_review_cannot_give_a_waiting_run_an_outward_step(model, world):
    mend = call("change_plan", edit="route", name="growth", value="measure, publish", why="It is better.")
    plan = {"routes": {"growth": ["measure"]}, "autonomy": {"change": "auto"}}
    letter, review = await run_falls_due(model, world, mend, **plan)
    await review.finish()
    assert ran(letter) == ["measure"]


async def test_what_the_operator_applies_while_a_run_waits_keeps_its_standing_permission(model, world):
    letter, review = await run_falls_due(model, world)
    await reapply(world, letter, **revised(5))
    await review.finish()
    assert ran(letter) == GROWTH


async def test_a_review_with_no_verdict_stops_nothing_and_is_not_repeated(model, world):
    model.on("plan_review", say("Hm."), say("Hm."))
    letter = await world.goal(**AT_ELEVEN)
    await world.wait(hours=1)
    assert ran(letter) == GROWTH
    assert len(model.turns("plan_review")) == 1
    assert "did not finish" in await details(world)


async def test_while_the_model_is_down_runs_go_on_and_the_review_follows_its_return(model, world):
    model.down = Failure(529, "overloaded_error")
    letter = await world.goal(**AT_ELEVEN)
    await world.wait(hours=1)
    assert ran(letter) == GROWTH
    model.down = None
    await world.wait(minutes=10)
    assert len(model.turns("plan_review")) == 1


async def test_review_first_starts_the_run_once_the_review_is_over(model, world):
    letter, review = await under_review(model, world)
    [card] = await world.say("run growth")
    assert ASKED in card.shown
    await world.click(card, "Review first")
    assert ran(letter) == []
    await review.finish()
    assert ran(letter) == GROWTH
    assert "growth succeeded" in card.shown


async def test_run_now_starts_at_once_and_leaves_the_review_owed(model, world, latch):
    letter, review = await under_review(model, world, steps=PLAN["steps"] | {"measure": latch.step()})
    [card] = await world.say("run growth")
    await world.click(card, "Run now")
    await latch.reached()
    [again] = await world.say("run drafts")
    assert ASKED in again.shown
    latch.release()
    await review.finish()
    assert ran(letter) == GROWTH


async def test_testing_one_step_needs_no_review(model, world, latch):
    letter, review = await under_review(model, world, steps=PLAN["steps"] | {"draft": latch.step()})
    await world.say("run draft")
    await latch.reached()
    latch.release()
    await review.finish()
    assert ran(letter) == ["draft"]


@pytest.mark.parametrize("effect", ["outward", "spend"])
async def test_an_owed_review_gives_a_collaborator_no_way_round_the_gate(model, world, effect):
    letter, review = await under_review(model, world, steps=PLAN["steps"] | {"draft": step(effect)})
    replies = await world.say("run drafts", user=BEN)
    await review.finish()
    assert any("approval first" in each.shown for each in replies)
    assert not any("Run now" in each.buttons for each in replies)
    assert ran(letter) == []
