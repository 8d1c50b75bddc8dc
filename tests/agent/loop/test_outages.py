"""Whatever becomes of the model, nothing is lost, and all that code does goes on."""

from datetime import timedelta

import pytest

from tests.agent.kit import newsletter, ran, watched
from tests.agent.loop.kit import finish, memory, mid_turn, shown
from tests.facts import Mentions
from tests.model.scripts import OVERLOADED_MID_STREAM, Failure, Reply, Wire, call, say
from tests.world import CHANNEL, DEV, START

KEPT = "I cannot reach the model just now. I have kept your message"
OVERLOADED = Failure(529, "overloaded_error", "Overloaded")
UNBOUND = Failure(400, "invalid_request_error", "This thinking block is bound to a different conversation")
HALF = say("Half an ans") + call("run", name="draft", why="Half meant.")


async def test_with_the_model_down_for_a_day_all_else_is_on_time_and_the_owner_answered_after(model, world):
    letter = await newsletter(world, metrics={"subscribers": {"fresh_for": "12h"}})
    model.requests.clear()
    await world.command("digest here 09:30")
    model.down = OVERLOADED

    [sign] = await world.say("Why is growth slowing?")
    assert sign.shown.startswith(KEPT)
    asked = await letter.ask(blocks="the newsletter")
    [card] = world.news()
    await world.click(card, "Publish")
    assert (await letter.decision(asked))["answer"]["option"] == "Publish"
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {})

    await world.wait_until(START + timedelta(hours=12, seconds=1))
    assert await letter.alarms() == ["stale"]
    alarm, by_rule = world.news()
    assert alarm.shown == Mentions("no longer", "measured")
    assert "rule" in by_rule.shown
    await world.wait_until(START + timedelta(hours=22, minutes=45))
    await world.wait(minutes=15)
    [daily] = world.news()
    assert daily.shown == Mentions("goal check", "still waiting")
    await world.wait(minutes=30)
    assert "Substack" in world.slack.messages(CHANNEL)[-1].shown
    await world.wait_until(START + timedelta(days=1))

    model.down = None
    model.on("talk", say("Fewer posts went out."))
    await world.wait(minutes=5)
    assert shown([sign, *world.news()]) == ["Answered below.", "Fewer posts went out."]
    assert "24 hours ago" in model.requests[0].opening
    assert [each.kind for each in model.requests if each.step == 0] == ["talk", "news", "check"]


@pytest.mark.parametrize(
    "failure",
    [
        OVERLOADED,
        OVERLOADED_MID_STREAM,
        Failure(500),
        Failure(429, "rate_limit_error"),
        Failure(429, "rate_limit_error", headers={"Retry-After": "Wed, 21 Oct 2099 07:28:00 GMT"}),
        Wire(HALF, events=9, then="cut"),
        Wire(HALF, events=9),
        Wire(HALF, events=0),
    ],
    ids=["529", "mid-stream", "500", "429", "429 with a date", "cut", "ends early", "empty"],
)
async def test_a_passing_failure_is_waited_out_across_a_restart(model, world, failure):
    letter = await newsletter(world)
    model.on("talk", failure, say("Here I am."))
    [sign] = await world.say("Are you there?")
    assert sign.shown.startswith(KEPT)
    await world.restart()
    assert shown(world.news()) == ["Here I am."]
    assert (ran(letter), world.news(DEV)) == ([], [])


@pytest.mark.parametrize("events", [0, 9])
async def test_silence_is_waited_out(model, stopped_world, events):
    world = stopped_world
    await world.start(pulse_model_timeout="1s")
    await newsletter(world)
    model.on("talk", Wire(HALF, events=events, then="silence"), say("Here I am."))
    [sign] = await world.say("Are you there?")
    assert sign.shown.startswith(KEPT)
    await world.restart()
    assert shown(world.news()) == ["Here I am."]


async def test_a_long_reply_that_keeps_coming_is_not_silence(model, stopped_world):
    world = stopped_world
    await world.start(pulse_model_timeout="2s")
    await newsletter(world)
    model.on("talk", Wire(say("At length."), pause=0.3))
    assert shown(await world.say("Tell me everything.")) == ["At length."]


@pytest.mark.parametrize(
    ("failure", "mend"),
    [
        (Failure(401, "authentication_error"), "refuses ANTHROPIC_API_KEY; replace it"),
        (Failure(402, "billing_error"), "out of credit"),
        (Failure(200, "billing_error"), "out of credit"),
        (Failure(400, "invalid_request_error", "Your credit balance is too low"), "out of credit"),
        (Failure(429, "rate_limit_error", code="enforced_spend_limit_reached"), "spending limit"),
        (Failure(400, "invalid_request_error", "This model needs 30-day retention"), "30-day retention"),
        (Failure(403, "permission_error"), "may not use this model"),
        (Failure(404, "not_found_error"), "check PULSE_MODEL"),
    ],
)
async def test_admins_are_told_once_what_only_they_can_mend(model, world, failure, mend):
    await newsletter(world)
    model.down = OVERLOADED
    await world.say("Are you there?")
    model.down = failure
    await world.wait(hours=1, step=timedelta(minutes=20))
    [told] = world.news(DEV)
    assert mend in told.shown

    model.down = None
    model.on("talk", say("Here I am."))
    await world.wait(minutes=5)
    assert world.news()[-1].shown == "Here I am."


@pytest.mark.parametrize("header", ["900", "899.9"])
async def test_retry_after_is_obeyed(model, world, header):
    await watched(world)
    model.on("talk", Failure(429, "rate_limit_error", headers={"Retry-After": header}), say("Here I am."))
    await world.say("Are you there?")
    await world.wait(seconds=899)
    assert len(model.requests) == 1
    await world.wait(seconds=1)
    assert shown(world.news()) == ["Here I am."]


async def test_all_that_was_written_during_an_outage_gets_one_answer_below_it(model, world):
    await newsletter(world)
    held, first = await mid_turn(model, world, then=OVERLOADED)
    [second] = await world.say("And the drafts?")
    await finish(world, held)
    assert [each.shown.startswith(KEPT) for each in (first, second)] == [True, True]
    model.on("talk", say("Both are fine."))
    await world.wait(minutes=1)
    assert shown([first, second, *world.news()]) == ["Answered below.", "Answered below.", "Both are fine."]


async def test_an_outage_in_mid_turn_holds_back_no_result_and_repeats_no_effect(model, world):
    letter = await newsletter(world)
    model.on("talk", call("run", name="draft", why="Asked."), OVERLOADED, say("I made a draft."))
    assert shown(await world.say("Make a draft."))[1:] == [Mentions("draft succeeded")]
    await world.wait(minutes=1)
    assert (shown(world.news()), ran(letter)) == (["I made a draft."], ["draft"])


async def test_a_result_is_told_in_codes_words_if_its_turn_fails(model, world):
    await newsletter(world)
    model.on("talk", call("run", name="draft", why="Asked."), say("Started."))
    model.on("news", Reply([], "refusal"))
    assert shown(await world.say("Make a draft.")) == ["Started.", Mentions("draft succeeded")]


async def test_checks_go_on_after_an_outage_whose_only_question_has_expired(model, world):
    letter = await newsletter(world)
    model.down = OVERLOADED
    await letter.ask(expires_at=world.now + timedelta(minutes=1))
    await world.wait(hours=1, step=timedelta(minutes=30))
    model.down = None
    await world.wait(days=1)
    assert len(model.turns("check")) == 1


async def test_check_says_that_its_verdict_waits_for_the_model(model, world):
    await newsletter(world)
    model.down = OVERLOADED
    await world.say("Are you there?")
    assert "follows when" in (await world.command("check")).shown


async def test_a_kept_message_is_not_left_waiting_when_the_key_is_taken_away(model, world):
    await newsletter(world)
    model.down = OVERLOADED
    await world.say("Are you there?")
    await world.restart(anthropic_api_key=None)
    assert shown(world.news()) == [Mentions("could not finish", "ANTHROPIC_API_KEY")]


@pytest.mark.parametrize(
    ("stop_reason", "cause"),
    [
        ("refusal", "the model declined"),
        ("server_timeout", "the model stopped early"),
    ],
)
async def test_a_reply_that_is_not_whole_runs_nothing_and_says_so(model, world, stop_reason, cause):
    letter = await newsletter(world)
    model.on("talk", Reply(HALF.blocks, stop_reason), say("Here I am."))
    assert shown(await world.say("Make a draft on pears.")) == [Mentions("could not finish", cause)]
    assert shown(await world.say("Try again.")) == ["Here I am."]
    assert ran(letter) == []
    assert ("pears" in model.requests[-1].everything) == (stop_reason != "refusal")


async def test_thinking_that_no_longer_fits_is_dropped_and_the_conversation_kept(model, world):
    await newsletter(world)
    model.on("talk", Reply([]), call("read", what="soul"), UNBOUND, say("Pears."))
    await world.say("Think of pears.")
    assert shown(await world.say("Which fruit was it?")) == ["Pears."]
    retried = model.requests[-1]
    assert "pears" in retried.everything
    assert "signature" not in str(retried.body["messages"])


@pytest.mark.parametrize(
    "refusals",
    [
        [call("read", what="soul"), UNBOUND, UNBOUND],
        [Failure(413, "request_too_large")],
        [Failure(200, "invalid_request_error")],
    ],
)
async def test_a_request_that_can_never_work_is_given_up_and_the_next_starts_clean(model, world, refusals):
    letter = await newsletter(world)
    model.on("talk", say("I will."), *refusals, say("Here I am."))
    await world.say("Write about pears.")
    failed = shown(await world.say("And about plums."))
    assert any(each == Mentions("could not finish", "Anthropic refused") for each in failed)
    [told] = world.dms(DEV)
    assert "gave that turn" in told.shown
    assert shown(await world.say("Are you there?")) == ["Here I am."]
    assert model.requests[-1].length == 1
    assert "Write about pears." in await memory(letter)


@pytest.mark.parametrize(
    "failure",
    [Failure(500), Failure(200), Wire(HALF, events=9, then="cut")],
    ids=["500", "mid-stream", "cut"],
)
async def test_a_request_that_alone_keeps_failing_is_given_up_and_the_goal_goes_on(model, world, failure):
    await watched(world)
    model.otherwise = lambda request: failure if "pears" in request.everything else say("Here I am.")
    await world.say("Write about pears.")
    await world.wait(minutes=40, step=timedelta(minutes=5))
    [failed] = world.news()
    assert failed.shown == Mentions("could not finish", "kept failing")
    assert len(model.requests) == 8
    assert shown(await world.say("Are you there?")) == ["Here I am."]


@pytest.mark.parametrize("for_every_request", [True, False], ids=["500 for all", "429 for this one"])
async def test_a_long_outage_or_rate_limit_is_not_blamed_on_the_request(model, world, for_every_request):
    await watched(world)
    model.down = Failure(500) if for_every_request else None
    model.otherwise = Failure(429, "rate_limit_error")
    await world.say("Are you there?")
    await world.wait(hours=1, step=timedelta(minutes=5))
    model.down, model.otherwise = None, say("Here I am.")
    await world.wait(minutes=5)
    assert shown(world.news()) == ["Here I am."]
