"""Whoever steers a goal corrects a wrong learning by saying so."""

import pytest

from tests.facts import Mentions
from tests.learning.kit import STEPS, handed, reported, with_draft, writes
from tests.model.scripts import Failure, Reply, call, say
from tests.work.kit import reapply
from tests.world import BEN, CHANNEL, PULSE

WRONG = "Write subjects in capitals."
CORRECTION = "The draft step has it wrong: capitals land us in spam."


async def mistaught(model, world):
    letter = await world.goal(steps=STEPS)
    model.on("reflection", writes(WRONG))
    await reported(letter)
    return letter


def passes_it_on(model, step="draft", earlier=0):
    def remember(request):
        return call("remember", section="lessons", message=request.number("Message") - earlier, step=step)

    model.on("talk", remember, say("I am correcting that."))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Never use capitals.", "The learnings of draft, as now stored:\nNever use capitals."),
        ("", "The step draft now has no learnings or knowledge."),
    ],
)
async def test_the_entry_is_rewritten_from_their_words_and_they_see_what_is_stored(model, world, text, told):
    letter = await mistaught(model, world)
    passes_it_on(model)
    model.on("reflection", writes(text))
    replies = await world.say(f"{PULSE} substack {CORRECTION}", user=BEN, channel=CHANNEL)
    assert CORRECTION in model.turns("reflection")[-1].opening
    assert [each.shown for each in replies if each.channel == world.slack.dm(BEN)] == [told]
    learned = await handed(world, letter, "draft")
    assert (WRONG in learned, text in learned) == (False, True)


async def test_a_correction_that_fails_says_so_and_shows_what_stands(model, world):
    await mistaught(model, world)
    passes_it_on(model)
    model.on("reflection", Reply([], "refusal"))
    told = (await world.say(CORRECTION))[-1].shown
    assert told == Mentions("could not finish", "correction", "declined")
    assert WRONG in told


async def test_a_correction_outlasts_an_outage_however_many_runs_follow(model, world):
    letter = await mistaught(model, world)
    passes_it_on(model)
    model.on("reflection", Failure(529), writes("Never use capitals."))
    await world.say(CORRECTION)
    for _ in range(4):
        await reported(letter)
    await world.wait(minutes=5)
    assert "Never use capitals." in world.news()[-1].shown


@pytest.mark.parametrize(
    ("settings", "attempt", "refusal"),
    [
        ({"lock_learnings": "Reviewed by legal"}, {}, "locked"),
        ({}, {"step": "measure"}, "no entry"),
        ({}, {"earlier": 1}, "a message of this turn"),
    ],
)
async def test_it_takes_a_persons_message_and_an_open_entry(model, world, settings, attempt, refusal):
    letter = await mistaught(model, world)
    await reapply(world, letter, steps=with_draft(**settings))
    passes_it_on(model, **attempt)
    await world.say(CORRECTION)
    assert refusal in model.asked("talk")[-1].result
    assert len(model.turns("reflection")) == 1
