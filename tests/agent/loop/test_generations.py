"""A goal's conversation stays short, and loses nothing that a person said."""

from datetime import timedelta

import pytest

from bot.agent.compaction import says_something
from tests.agent.kit import newsletter, watched
from tests.agent.loop.kit import conclude, memory, shown
from tests.facts import Mentions
from tests.model.scripts import Failure, Reply, call, say
from tests.world import BEN

HAND_OVER = "I promised Ana a draft on pears."
LONG = say("At length.", output_tokens=16_000)


def is_fresh(request):
    return request.length == 1


async def test_a_routine_check_leaves_one_line_and_not_its_reads(model, world):
    await newsletter(world)
    await world.say("Think of pears.")
    model.on("check", call("read", what="overview"), conclude("Growth is steady."))
    await world.wait(days=1)
    await world.say("What did you find?")
    request = model.requests[-1]
    assert request.opening == Mentions("01-05 on track", "Growth is steady.")
    assert request.length == 3
    await world.say("And now?")
    assert model.requests[-1].everything.count("Growth is steady.") == 1


async def test_a_check_that_acted_is_kept_whole(model, world):
    await newsletter(world)
    model.on("check", call("run", name="draft", why="There is no draft."), conclude())
    await world.wait(days=1)
    await world.say("What did you do?")
    assert "There is no draft." in model.requests[-1].everything


async def test_a_generation_ends_by_its_tokens_between_turns_and_hands_over(model, world):
    await watched(world)
    big = call("read", what="plan")
    big.output_tokens = 16_000
    model.on("talk", big, LONG)
    model.on("hand_over", say(HAND_OVER))
    assert shown(await world.say("Tell me everything.")) == ["At length."]
    assert [each.kind for each in model.requests] == ["talk", "talk", "hand_over"]
    await world.say("What did you promise?")
    assert is_fresh(model.requests[-1])
    assert HAND_OVER in model.requests[-1].opening


async def test_a_generation_ends_after_90_turns(model, world):
    await newsletter(world)
    await world.say("Think of pears.")
    model.on("check", *[conclude()] * 89)
    for _ in range(88):
        await world.command("check")
    assert model.turns("hand_over") == []
    await world.command("check")
    assert len(model.turns("hand_over")) == 1


async def test_a_generation_ends_after_30_days_and_its_hand_over_outlasts_routine_checks(model, world):
    await newsletter(world)
    await world.say("Think of pears.")
    model.on("hand_over", say(HAND_OVER))
    await world.restart(after=timedelta(days=29))
    assert model.turns("hand_over") == []
    await world.wait(days=2, step=timedelta(days=1))
    await world.say("What did you promise?")
    assert len(model.turns("hand_over")) == 1
    assert is_fresh(model.requests[-1])
    assert HAND_OVER in model.requests[-1].opening


@pytest.mark.parametrize("hand_over", [say(HAND_OVER), say("-"), Reply([], "refusal"), Failure(400)])
async def test_peoples_words_reach_memory_whatever_the_model_hands_over(model, world, hand_over):
    letter = await newsletter(world)
    model.on("talk", say("I will."), say("Fine."), say("Fine."), LONG)
    model.on("hand_over", hand_over)
    await world.say("Never post on Sundays.")
    await world.say("How are we doing?")
    await world.say("Thanks!")
    await world.say("Keep drafts short.", user=BEN)

    kept = await memory(letter)
    assert [words in kept for words in ("Never post on Sundays.", "Keep drafts short.")] == [True, True]
    assert [words in kept for words in ("How are we", "Thanks")] == [False, False]
    await world.say("What was that?")
    assert is_fresh(model.requests[-1])
    assert any(words in model.requests[-1].opening for words in (HAND_OVER, "At length."))


async def test_words_that_the_agent_quoted_are_in_memory_once(model, world):
    letter = await newsletter(world)
    model.on(
        "talk", lambda asked: call("remember", section="preferences", message=asked.number("Message")), LONG
    )
    await world.say("Never post on Sundays.")
    assert (await memory(letter)).count("Never post on Sundays.") == 1


async def test_a_message_behind_a_hand_over_is_told_of_an_outage_and_answered_after(model, world):
    await newsletter(world)
    model.on("talk", LONG, say("Here I am."))
    model.on("hand_over", Failure(529), Failure(529), say(HAND_OVER))
    await world.say("Tell me everything.")
    [sign] = await world.say("Are you there?")
    assert "kept your message" in sign.shown
    await world.wait(minutes=1)
    assert shown(world.news()) == ["Here I am."]
    assert HAND_OVER in model.requests[-1].opening


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("How are we doing?", False),
        ("ok, thanks!", False),
        ("Can you stop posting on Sundays?", True),
        ("Why don’t we post less?", True),
        ("How about Tuesdays?", True),
        ("What happened? Never do that again.", True),
        ("週末は投稿しないで", True),
    ],
)
def test_which_words_are_worth_keeping(text, kept):
    assert says_something(text) is kept
