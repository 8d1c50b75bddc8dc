"""`run`, `stop`, `hold`, `resume` and `autonomy`, from the owner and from a collaborator."""

import pytest

from tests.agent.kit import newsletter, ran, step
from tests.facts import Mentions
from tests.work.kit import (
    GROWTH,
    answer_to,
    begin,
    collaborators_card,
    finish,
    last_run,
    pulse_tries,
    set_autonomy,
    with_steps,
)
from tests.world import ANA, BEN, CLEO


async def test_the_owners_run_goes_through_its_steps_in_order_with_no_approval(world):
    letter = await newsletter(world)
    assert await answer_to(world, "Run Growth") == [
        "Started a run of growth. I will say how it went.",
        "The run of growth succeeded. It measured 6,500 subscribers.",
    ]
    assert ran(letter) == GROWTH
    assert (await letter.status())["value"] == 6500


async def test_a_run_stops_at_the_step_that_fails_and_says_why(world):
    letter = await newsletter(world, **with_steps(draft=step("run", "echo No topics left >&2; exit 3")))
    told = await answer_to(world, "run growth")
    assert "The run of growth failed: at the step draft, No topics left (exit code 3)." in told[-1]
    assert ran(letter) == ["measure", "draft"]
    assert [each["status"] for each in (await last_run(letter))["steps"]] == ["succeeded", "failed"]


async def test_the_owners_failed_run_is_one_message_and_hides_no_other_alarm(world):
    letter = await newsletter(world, **with_steps(draft=step("run", "echo No topics left >&2; exit 3")))
    _, failed = await answer_to(world, "run growth")
    assert failed == Mentions("growth failed", "No topics left")
    assert await letter.alarms() == ["failing"]
    await letter.run("failed", route="backup", error="Disk full")
    assert [each.shown for each in world.news()] == [Mentions("Disk full")]
    await world.wait(days=1)
    assert any("No topics left" in each.shown for each in world.news())


async def test_a_collaborator_runs_what_pulse_could_and_asks_for_the_rest(world):
    letter = await newsletter(world)
    assert (await answer_to(world, "run drafts", user=BEN))[-1] == Mentions("drafts succeeded")
    card = await collaborators_card(world)
    assert "Ben asked" in card.shown
    assert "other people see" in card.shown
    assert ran(letter) == ["draft"]


async def test_a_member_can_neither_run_nor_stop_nor_hold(world):
    letter = await newsletter(world)
    for words in ("run substack drafts", "stop substack", "hold substack"):
        assert "Ana" in (await world.command(words, user=CLEO)).shown
    assert (ran(letter), (await letter.status())["held"]) == ([], False)


@pytest.mark.parametrize(
    ("routes", "words", "says"),
    [
        ({"drafts": ["draft"], "growth": GROWTH}, "run", "Say what to run"),
        ({"growth": GROWTH}, "run", "Say what to run"),
        ({"growth": GROWTH}, "run substack grwoth", "has no route or step"),
    ],
)
async def test_with_the_route_missing_nothing_runs(world, routes, words, says):
    letter = await newsletter(world, routes=routes)
    [reply] = await answer_to(world, words)
    assert says in reply
    assert ran(letter) == []


async def test_a_sole_harmless_route_needs_no_name(world):
    letter = await newsletter(world, routes={"drafts": ["draft"]})
    await world.say("run")
    assert ran(letter) == ["draft"]


async def test_pulse_says_that_it_cannot_start_or_stop_what_it_only_watches(world):
    await world.goal()
    for word in ("run", "stop", "hold"):
        assert "only watch Substack" in (await answer_to(world, word))[0]


async def test_runs_wait_their_turn_and_one_is_not_started_twice(world, latch):
    letter = await newsletter(world, **with_steps(measure=latch.step()))
    await begin(world, latch, "run growth")
    assert "already under way" in (await answer_to(world, "run growth"))[0]
    assert (await answer_to(world, "run advertise"))[0] == Mentions("Queued", "advertise")
    latch.release()
    await finish(world)
    assert ran(letter) == [*GROWTH, "advertise"]


@pytest.mark.parametrize(("word", "user"), [("stop", ANA), ("stop", BEN), ("hold", BEN), ("pause", ANA)])
async def test_after_a_stop_neither_the_next_step_nor_the_queued_post_goes_out(world, latch, word, user):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth")
    await world.say("run publish")
    await world.say(word, user=user)
    await latch.deserted()
    await finish(world)
    assert ran(letter) == ["measure", "draft"]
    assert (await last_run(letter))["status"] == "interrupted"
    assert any(each.shown == Mentions("publish", "did not start") for each in world.dms())


async def test_a_step_that_ends_well_when_told_to_stop_still_ends_the_run(world, latch):
    tidy = step("run", f"trap 'echo tidied >> ran; exit 0' TERM; {latch.announce}; {latch.wait}")
    letter = await newsletter(world, **with_steps(draft=tidy))
    await begin(world, latch, "run growth")
    await world.say("stop")
    await finish(world)
    assert ran(letter) == ["measure", "draft", "tidied"]
    assert "The run of growth was cut short: Ana stopped it." in world.dms()[-1].shown


async def test_stop_with_nothing_running_points_to_hold(world):
    await newsletter(world)
    assert "say `hold`" in (await world.say("stop"))[0].text


async def test_a_hold_keeps_even_the_owner_from_running_until_they_resume(world):
    letter = await newsletter(world)
    assert "until you say" in (await answer_to(world, "hold"))[0]
    assert "is on hold" in (await answer_to(world, "run drafts"))[0]
    assert ran(letter) == []
    assert "hold is lifted" in (await answer_to(world, "resume"))[0]
    await world.say("run drafts")
    assert ran(letter) == ["draft"]


async def test_a_collaborators_hold_is_a_card_that_only_the_owner_lifts(world):
    letter = await newsletter(world)
    await world.say("hold", user=BEN)
    [card] = world.dms()[1:]
    assert card.shown == Mentions("Ben put it", "on hold")
    await world.say("resume", user=BEN)
    [listed] = await world.say("decisions", user=BEN)
    await world.click(listed, "Lift the hold", user=BEN)
    assert (await letter.status())["held"]
    await world.click(card, "Lift the hold")
    assert not (await letter.status())["held"]


async def test_pulse_may_always_hold_and_resume_takes_its_card_away(model, world):
    letter = await newsletter(world, autonomy={"run": "ask"})
    await pulse_tries(model, world, "hold", why="Costs have tripled.")
    [card] = [each for each in world.dms() if "Lift the hold" in each.buttons]
    assert card.shown == Mentions("I put it", "on hold", "Costs have tripled.")
    assert (await letter.status())["held"]
    await world.say("resume")
    assert card.shown == Mentions("Withdrawn", "hold was lifted")


async def test_a_hold_has_its_card_again_when_the_goal_comes_back_from_the_archive(world):
    await newsletter(world)
    await world.say("hold", user=BEN)
    await world.command("archive substack")
    await world.command("unarchive substack")
    assert sum("Lift the hold" in each.buttons for each in world.dms()) == 1


async def test_a_pause_that_runs_out_leaves_a_hold_in_place(world):
    letter = await newsletter(world)
    await world.say("hold")
    await world.say("pause 1h")
    await world.wait(hours=2)
    status = await letter.status()
    assert (status["paused"], status["held"]) == (False, True)


async def test_only_the_owner_sets_autonomy_and_it_applies_at_once(world):
    letter = await newsletter(world)
    assert "Ana" in (await answer_to(world, "autonomy", user=BEN))[0]
    assert await set_autonomy(world, outward="Go ahead, and tell me") == {}
    await world.say("run growth", user=BEN)
    assert ran(letter) == GROWTH


async def test_autonomy_taken_back_in_mid_run_stops_the_next_step(world, latch):
    letter = await newsletter(world, autonomy={"outward": "auto"}, **with_steps(draft=latch.step()))
    await begin(world, latch, "run growth", user=BEN)
    await set_autonomy(world, outward="Ask me first")
    latch.release()
    await finish(world)
    assert ran(letter) == ["measure", "draft"]
    assert "no longer allows" in world.dms(BEN)[-1].shown


@pytest.mark.parametrize("budget", ["plenty", "-5"])
async def test_a_budget_that_is_no_amount_is_refused_in_its_field(world, budget):
    await newsletter(world)
    assert list(await set_autonomy(world, budget=budget)) == ["budget"]
