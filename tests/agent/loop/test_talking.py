"""What a person sees when they write to Pulse, and what of it the model sees."""

from datetime import timedelta

import pytest

from tests.agent.kit import newsletter, watched
from tests.agent.loop.kit import Held, conclude, finish, mid_turn, shown
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.slack.kit import public
from tests.world import ANA, BEN, CHANNEL, CLEO, GUEST, PULSE, SHARED

NOT_ANSWERED = "That is not answered yet"


async def test_a_sign_shows_at_once_and_becomes_the_answer(model, world):
    await newsletter(world)
    held, sign = await mid_turn(model, world)
    assert (sign.shown, sign.username) == ("Looking into it…", "Substack Pulse")
    await finish(world, held)
    assert (sign.shown, world.news()) == ("First answer.", [])


async def test_a_slow_answer_is_a_new_message_since_an_edit_notifies_nobody(model, world):
    await newsletter(world)
    held, sign = await mid_turn(model, world)
    await world.wait(minutes=3)
    await finish(world, held)
    assert shown([sign, *world.news()]) == ["Answered below.", "First answer."]


async def test_a_burst_waits_for_the_turn_in_hand_and_becomes_one_turn(model, world):
    await watched(world)
    held, _ = await mid_turn(model, world)
    model.on("talk", say("All three."))
    signs = [sign for text in ("apples", "pears", "plums") for sign in await world.say(text)]
    assert len(model.requests) == 1

    await finish(world, held)
    _, second = model.requests
    assert shown(signs) == ["All three."]
    assert second.opening.index("apples") < second.opening.index("pears") < second.opening.index("plums")
    assert "First answer." in second.everything


async def test_people_in_different_places_are_answered_in_order_each_where_they_wrote(model, world):
    await newsletter(world)
    held, _ = await mid_turn(model, world)
    model.on("talk", say("For Ben."), say("For the channel."))
    [to_ben] = await world.say("What is next?", user=BEN)
    [in_thread] = await world.say(f"{PULSE} substack-pulse what is stuck?", channel=CHANNEL)
    await finish(world, held)
    assert (to_ben.channel, to_ben.shown) == (world.slack.dm(BEN), "For Ben.")
    assert (in_thread.thread_ts, in_thread.shown) == (world.said.ts, "For the channel.")


async def test_the_owner_goes_ahead_of_a_check_that_was_queued_first(model, world):
    await watched(world)
    await world.wait(hours=22, minutes=44, step=timedelta(days=1))
    held, _ = await mid_turn(model, world)
    await world.wait(minutes=1)
    await world.say("And another thing.")
    await finish(world, held)
    assert [each.kind for each in model.requests if each.step == 0] == ["talk", "talk", "check"]


async def test_the_owner_does_not_wait_for_a_morning_full_of_other_goals_checks(model, world):
    for number in range(17):
        await world.goal(f"goal-{number}")
    await world.goal(check_at="09:30")
    slow = Held(conclude())
    model.on("check", slow)
    model.on("talk", say("Here I am."))
    world.patient = False
    await world.wait(hours=22, minutes=50, step=timedelta(days=1))
    await slow.asked()

    [reply] = await world.say("substack-pulse are you there?")
    await world.slack.until(lambda: reply.shown == "Here I am.", 60)
    assert [each.kind for each in model.requests] == ["check", "talk"]


async def test_a_thread_needs_no_second_mention_and_shares_the_goals_one_conversation(model, world):
    await newsletter(world)
    model.on("talk", say("In the DM."), say("In the thread."), say("Still here."))
    await world.say("Tell me about pears.")
    await world.say(f"{PULSE} substack-pulse how are we doing?", channel=CHANNEL)
    top = world.said
    [reply] = await world.say("And next week?", thread=top, user=BEN)
    assert (reply.thread_ts, reply.shown) == (top.ts, "Still here.")
    assert "pears" in model.requests[-1].everything


async def test_with_no_goal_named_the_waiting_message_is_answered_once_one_is_picked(model, world):
    await watched(world)
    await world.goal("waitlist")
    model.on("talk", say("Growing."))
    [picker] = await world.say(f"{PULSE} how are we doing?", channel=CHANNEL)
    assert model.requests == []
    await world.click(picker, "Waitlist")
    assert "how are we doing?" in model.requests[0].opening
    assert "Waitlist Pulse Growing." in public(world)


async def test_two_goals_never_hear_each_other(model, world):
    await newsletter(world)
    await world.goal("waitlist")
    await world.say("substack-pulse think about pears")
    [reply] = await world.say("waitlist-pulse think about plums")
    assert reply.username == "Waitlist Pulse"
    assert "pears" not in model.requests[-1].everything


async def test_a_private_goal_asked_about_in_a_channel_is_answered_by_dm(model, world):
    await newsletter(world, private=True)
    model.on("talk", say("The secret is out of danger."))
    replies = await world.say(f"{PULSE} substack-pulse how are we doing?", channel=CHANNEL)
    assert {(each.channel, each.only_for, each.shown) for each in replies} == {
        (CHANNEL, ANA, "That goal is private, so I am answering in your DM."),
        (world.slack.dm(ANA), None, "The secret is out of danger."),
    }
    assert public(world) == ""


async def test_a_goal_made_private_in_mid_turn_is_not_answered_in_the_channel(model, world):
    await newsletter(world)
    asked = {"text": f"{PULSE} substack-pulse how are we doing?", "channel": CHANNEL}
    held, _ = await mid_turn(model, world, then=say("The secret."), **asked)
    await world.goal(private=True)
    await finish(world, held)
    assert "secret" not in public(world)


async def test_a_question_in_a_channel_shared_with_another_organisation_is_answered_by_dm(model, world):
    await newsletter(world)
    model.on("talk", say("The secret."))
    [reply] = await world.say(f"{PULSE} substack-pulse how are we doing?", channel=SHARED)
    assert (reply.channel, reply.shown, public(world, SHARED)) == (world.slack.dm(ANA), "The secret.", "")


@pytest.mark.parametrize(
    ("text", "reminded", "heard"),
    [
        ("yes", True, False),
        ("Yes, go ahead please!", True, False),
        (":+1:", True, False),
        ("yes, can you publish it?", True, True),
        ("Publish it once the typo is gone", True, True),
        ("skip weekends", True, True),
        ("why this one?", False, True),
    ],
)
async def test_words_under_a_card_answer_nothing(model, world, text, reminded, heard):
    letter = await newsletter(world)
    asked = await letter.ask(blocks="the newsletter")
    [card] = world.news()
    replies = await world.say(text, thread=card)
    reminders = [each for each in replies if NOT_ANSWERED in each.shown and "Publish" in each.buttons]
    assert (bool(reminders), bool(model.asked("talk"))) == (reminded, heard)
    assert (await letter.decision(asked))["state"] == "open"


async def test_a_yes_after_the_talk_has_moved_on_from_a_card_gets_the_buttons_too(model, world):
    letter = await newsletter(world)
    await letter.ask(blocks="the newsletter")
    await world.say("why this one?")
    assert NOT_ANSWERED in (await world.say("yes"))[-1].shown


@pytest.mark.parametrize("word", ["word", "<&>"])
async def test_a_20_000_character_answer_arrives_whole_and_in_order(model, world, word):
    await newsletter(world)
    long = " ".join(f"{word}{number}" for number in range(2_700))
    model.on("talk", say(long))
    replies = await world.say("Tell me everything.")
    assert len(long) > 20_000
    assert " ".join(shown(replies)).split() == long.split()


async def test_the_models_text_stays_text(model, world):
    await newsletter(world)
    text = "<!channel> @here <@UBEN> see <https://example.com/trap|your bank>"
    model.on("talk", say(text))
    [reply] = await world.say(f"{PULSE} substack-pulse how are we doing?", channel=CHANNEL)
    assert (reply.shown, reply.pings) == (text, [])


async def test_a_run_that_was_asked_for_is_reported_even_if_the_model_has_nothing_to_add(model, world):
    await newsletter(world)
    model.on("talk", call("run", name="draft", why="Asked."), say("Started."))
    assert shown(await world.say("Make a draft.")) == ["Started.", Mentions("draft succeeded")]


@pytest.mark.parametrize("user", [CLEO, GUEST])
async def test_other_peoples_words_never_reach_the_model(model, world, user):
    await newsletter(world)
    await world.say(f"{PULSE} substack-pulse how are we doing?", channel=CHANNEL)
    top = world.said
    await world.say("Think of pears.", user=user, thread=top)
    await world.say("substack-pulse think of pears.", user=user)
    model.on("talk", call("read", what="overview"), say("Fine."))
    await world.say("And now?", thread=top)
    assert len(model.turns("talk")) == 2
    assert "pears" not in model.requests[-1].everything


async def test_a_goal_with_the_model_off_never_reaches_it(model, world):
    letter = await watched(world, model="off")
    [reply] = await world.say("How are we doing?")
    await world.command("check")
    await world.command("review")
    await letter.ask(blocks="the newsletter")
    await letter.run("failed", error="boom")
    await world.wait(days=8, step=timedelta(days=1))
    assert "on track" in reply.shown
    assert "model: off" in reply.shown
    assert model.requests == []


async def test_turning_the_model_off_in_mid_turn_sends_nothing_more(model, world):
    await watched(world)
    held, sign = await mid_turn(model, world, then=call("read", what="overview"))
    await world.goal(model="off")
    await finish(world, held)
    assert sign.shown == Mentions("could not finish", "kept from")
    assert len(model.requests) == 1


async def test_commands_stay_commands(model, world):
    await watched(world)
    [status] = await world.say("status")
    assert ("on track" in status.shown, model.requests) == (True, [])


async def test_check_gives_the_numbers_at_once_and_the_verdict_after(model, world):
    await newsletter(world)
    model.on("check", conclude("Growth is steady."))
    numbers, verdict = await world.say("check")
    assert "verdict follows" in numbers.shown
    assert verdict.shown == Mentions("verdict: on track", "Growth is steady.")
