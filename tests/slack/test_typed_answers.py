"""Words typed near a card: which are meant for it, and what they get."""

import pytest

from tests.facts import Mentions
from tests.slack.kit import public, stored
from tests.world import ANA, BEN, CHANNEL, CLEO, PULSE

NOT_ANSWERED = "not answered yet"


@pytest.fixture
async def letter(world):
    await world.goal("podcast")
    return await world.goal()


async def digest(world):
    await world.command("digest now")
    return world.slack.messages(CHANNEL)[-1]


async def test_a_yes_under_a_digests_card_is_told_privately_to_use_the_buttons(world, letter):
    asked = await letter.ask()
    page = await digest(world)
    for text in ("yes", "Yes please, today", "publish it", "hold", "I approve", ":+1:"):
        [reply] = await world.say(text, user=BEN, thread=page)
        assert (NOT_ANSWERED in reply.shown, reply.only_for) == (True, BEN), text
    assert (await letter.decision(asked))["state"] == "open"
    [to_member] = await world.say("yes", user=CLEO, thread=page)
    assert (to_member.buttons, to_member.only_for) == ([], CLEO)
    await world.click(reply, "Publish", user=BEN)
    assert (await letter.decision(asked))["answer"]["option"] == "Publish"


async def test_a_yes_under_several_goals_cards_favours_none(world, letter):
    await letter.ask()
    await (await world.goal("blog")).ask()
    [reply] = await world.say("yes", thread=await digest(world))
    assert (NOT_ANSWERED in reply.shown, reply.buttons) == (True, [])


async def test_a_mention_does_not_bind_a_digests_thread_and_small_talk_there_gets_nothing(world, letter):
    await letter.ask()
    page = await digest(world)
    [status] = await world.say(f"{PULSE} status podcast", thread=page)
    assert status.username == "Podcast Pulse"
    before = public(world)
    for text in ("nice marmalade", "no idea", "status", ":tada:"):
        assert await world.say(text, user=BEN, thread=page) == [], text
    assert public(world) == before
    assert "marmalade" not in stored(world)
    [picker] = await world.say(f"{PULSE} report 5", thread=page)
    assert picker.buttons == ["Podcast", "Substack"]


async def test_after_a_card_an_unrelated_request_is_not_taken_for_its_answer(world, letter):
    await world.say("status podcast")
    for text in ("how is podcast doing?", "send me last month's numbers"):
        await letter.ask(text, blocks="the issue")
        [reply] = await world.say(text)
        assert (reply.username, NOT_ANSWERED in reply.shown) == ("Podcast Pulse", False), text


@pytest.mark.parametrize("text", ["yes", "Publish it once the typo is gone", "no, not today"])
async def test_after_a_card_an_answer_in_words_gets_its_buttons_again(world, letter, text):
    await world.say("status podcast")
    await letter.ask(blocks="the issue")
    [reply] = await world.say(text, user=ANA)
    assert (NOT_ANSWERED in reply.shown, "Publish" in reply.buttons) == (True, True)


async def test_an_option_that_is_also_a_command_is_meant_for_its_card(world, letter):
    await letter.ask("Pause the campaign?", ["Pause the ads", "Hold"], blocks="the ads")
    [card] = world.news()
    for text in ("Hold", "pause", "Pause please"):
        [reply] = await world.say(text, thread=card)
        assert NOT_ANSWERED in reply.shown, text
    assert not (await letter.status())["held"]

    await world.say("pause substack", thread=card)
    assert (await letter.status())["paused"]


@pytest.mark.parametrize("text", ["status of the webinar", "webinar status please", "status for my webinar"])
async def test_a_status_of_no_such_goal_is_not_given_for_another(world, letter, text):
    await world.say("status substack")
    [reply] = await world.say(text)
    assert reply.shown == Mentions("no goal", "“webinar”")
