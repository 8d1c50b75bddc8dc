"""Which goal a message is for, and which messages are for Pulse at all."""

import pytest

from tests.facts import Mentions
from tests.slack.kit import bound_thread, stored, values
from tests.world import ANA, BEN, CHANNEL, CLEO, GUEST, PULSE


@pytest.fixture
async def goals(world):
    return await world.goal(), await world.goal("podcast")


async def test_a_mention_binds_its_thread_for_good(world, goals):
    thread = await bound_thread(world)
    [aside] = await world.say("status podcast", thread=thread)
    await world.restart()
    [reply] = await world.say("is this like the podcast?", user=BEN, thread=thread)
    assert (aside.username, reply.username) == ("Podcast Pulse", "Substack Pulse")
    assert reply.thread_ts == thread.ts


async def test_a_goal_named_in_mid_sentence_is_understood(world, goals):
    [reply] = await world.say(f"{PULSE} how is podcast doing?", channel=CHANNEL)
    assert reply.username == "Podcast Pulse"


@pytest.mark.parametrize("text", ["report 12", "podcats-pulse report 12", "report podcats 12"])
async def test_with_no_slug_or_a_misspelt_one_the_goals_are_offered(world, goals, text):
    [picker] = await world.say(f"{PULSE} {text}", channel=CHANNEL)
    thread = world.said
    assert picker.buttons == ["Podcast", "Substack"]
    [echo] = await world.click(picker, "Podcast")
    assert echo.shown == Mentions("Recorded 12 subscribers", "for Podcast")
    assert picker.buttons == []
    [reply] = await world.say("status", thread=thread)
    assert reply.username == "Podcast Pulse"


async def test_only_the_asker_picks(world, goals):
    [picker] = await world.say(f"{PULSE} report 12", channel=CHANNEL)
    [refusal] = await world.click(picker, "Podcast", user=BEN)
    assert refusal.only_for == BEN
    assert "is for @Ana" in refusal.shown
    assert await values(goals[1]) == []


async def test_picking_a_goal_grants_nothing(world, goals):
    [picker] = await world.say(f"{PULSE} pause", user=CLEO, channel=CHANNEL)
    [refusal] = await world.click(picker, "Podcast", user=CLEO)
    assert "ask @Ana" in refusal.shown
    assert not (await goals[1].status())["paused"]


async def test_a_slash_commands_picker_turns_into_the_answer(world, goals):
    picker = await world.command("report 12")
    await world.click(picker, "Substack")
    assert picker.shown == Mentions("Recorded 12 subscribers", "for Substack")


async def test_edit_asks_which_goal_inside_its_window(world, goals):
    await world.command("edit")
    await world.click(world.slack.modal(ANA), "Podcast")
    assert await world.submit({"Name": "The show"}) == {}
    assert "The show" in (await world.command("status podcast")).shown


async def test_many_goals_are_offered_in_a_menu(world):
    goals = [await world.goal(f"goal-{number}") for number in range(13)]
    [picker] = await world.say("report 12")
    await world.choose(picker, "Goal 7")
    assert await values(goals[7]) == [12]


async def test_a_bare_dm_goes_to_the_goal_last_addressed(world, goals):
    [picker] = await world.say("how are we doing?")
    await world.click(picker, "Podcast")
    [first] = await world.say("status")
    await world.say("substack")
    [second] = await world.say("and now?")
    assert "Podcast" in first.shown
    assert "Substack" in second.shown


async def test_a_bare_dm_that_changes_something_asks_which_goal(world, goals):
    await world.say("status substack")
    [picker] = await world.say("pause")
    assert "Which goal" in picker.shown
    assert not (await goals[0].status())["paused"]


async def test_with_one_goal_a_bare_dm_needs_no_name(world):
    letter = await world.goal()
    await world.say("report 12")
    assert await values(letter) == [12]


async def test_with_no_goal_a_dm_says_how_to_start(world):
    [to_admin], [to_member] = await world.say("hello"), await world.say("hello", user=CLEO)
    assert to_admin.buttons == ["New goal"]
    assert "admin makes one" in to_member.shown


async def test_a_reply_under_a_goals_dm_goes_to_that_goal(world, goals):
    await world.say("status podcast")
    [echo] = await world.say("report 12", thread=world.dms()[0])
    assert echo.thread_ts == world.dms()[0].ts
    assert await values(goals[0]) == [12]


async def test_a_typed_yes_answers_no_card(world):
    letter = await world.goal()
    asked = await letter.ask(blocks="Monday's issue")
    [again] = await world.say("yes", thread=world.news()[0])
    assert "not answered yet" in again.shown
    assert "Publish" in again.buttons
    assert (await letter.decision(asked))["state"] == "open"


async def test_a_mention_that_arrives_three_times_is_answered_once(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "count"}})
    await world.say(f"{PULSE} report substack 3", channel=CHANNEL)
    await world.restart()
    await world.slack.redeliver()
    await world.settle()
    assert len(world.slack.messages(CHANNEL, thread_ts=world.said.ts)) == 1
    assert await values(letter) == [3]


async def test_a_repeated_slash_command_counts_once(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "count"}})
    await world.command("report substack 3")
    await world.slack.redeliver()
    assert await values(letter) == [3]


@pytest.mark.parametrize("kind", ["message", "app_mention"])
async def test_either_event_of_a_mention_is_enough(world, kind):
    await world.goal()
    said = world.slack.post(CHANNEL, ANA, text=f"{PULSE} status substack")
    await world.slack.send_event(
        {"type": kind, "user": ANA, "channel": CHANNEL, "ts": said.ts, "text": said.text}
    )
    await world.settle()
    assert len(world.slack.messages(CHANNEL, thread_ts=said.ts)) == 1


async def test_edits_unfurls_and_notices_get_no_answer(world):
    letter = await world.goal()
    thread = await bound_thread(world)
    await world.slack.edit(thread, f"{PULSE} pause substack")
    await world.say("Shall we pause it?", channel=CHANNEL)
    await world.slack.edit(world.said, f"{PULSE} pause substack")
    for subtype in ("message_replied", "message_deleted", "channel_join", "pinned_item", "bot_message"):
        await world.say("pause", thread=thread, subtype=subtype)
    await world.settle()
    assert [each.user for each in world.slack.messages(CHANNEL, thread_ts=thread.ts)].count("UBOT") == 1
    assert not (await letter.status())["paused"]


async def test_another_bot_gets_no_answer(world):
    await world.goal()
    world.slack.add_user("UROBOT", "Robot", bot=True)
    world.slack.add_user("USLACKBOT", "Slackbot")
    thread = await bound_thread(world)
    for user in ("UROBOT", "USLACKBOT"):
        assert await world.say(f"{PULSE} status substack", user=user, channel=CHANNEL) == []
        assert await world.say("status", user=user, thread=thread) == []
        assert await world.say("status", user=user) == []


@pytest.mark.parametrize(
    "way",
    [
        {"subtype": "file_share", "files": [{"id": "F1"}]},
        {"subtype": "thread_broadcast"},
        {"subtype": "me_message"},
        {"bot_id": "BOTHERAPP", "app_id": "AOTHERAPP"},
    ],
)
async def test_every_way_of_sending_a_message_reaches_pulse(world, way):
    letter = await world.goal()
    await world.say("report 12", thread=await bound_thread(world), **way)
    assert await values(letter) == [12]


@pytest.mark.parametrize("kind", [{"private": True}, {"mpim": True}])
async def test_private_channels_and_group_dms_work_as_channels_do(world, kind):
    letter = await world.goal()
    world.slack.add_channel("GFEW", "few", **kind)
    await world.say(f"{PULSE} substack", channel="GFEW")
    await world.say("report 12", thread=world.said)
    assert await values(letter) == [12]


async def test_people_talking_among_themselves_in_a_goals_thread_are_left_alone(world):
    await world.goal()
    thread = await bound_thread(world)
    assert await world.say(f"<@{BEN}> can you look?", thread=thread) == []
    assert await world.say("nice work", user=GUEST, thread=thread) == []


async def test_a_message_that_is_not_for_pulse_is_not_stored(world):
    await world.goal()
    assert await world.say("lunch with substack?", channel=CHANNEL) == []
    chat = world.said
    assert await world.say("lunch is on me", thread=chat) == []
    assert "lunch" not in stored(world)
    assert chat.ts not in stored(world)


async def test_an_answered_messages_words_are_not_kept(world):
    await world.goal()
    await world.say("substack, remember the marmalade")
    assert "marmalade" not in stored(world)


@pytest.mark.parametrize(("mention", "answers"), [("substack", 2), ("help", 1)])
async def test_a_quick_follow_up_is_answered_only_if_the_mention_binds_its_thread(world, mention, answers):
    await world.goal()
    world.slack.fail("users.info", "internal_error")
    await world.say(f"{PULSE} {mention}", user=CLEO, channel=CHANNEL)
    thread = world.said
    await world.say("status", user=CLEO, thread=thread)
    await world.wait(minutes=1)
    assert [each.user for each in world.slack.messages(CHANNEL, thread_ts=thread.ts)].count("UBOT") == answers


async def test_a_word_that_changes_a_goal_is_offered_only_the_askers_own(world):
    for slug, owner in (("blog", ANA), ("shop", ANA), ("podcast", BEN)):
        await world.goal(slug, owner=owner, collaborators=[])
    assert (await world.command("report 25")).buttons == ["Blog", "Shop"]
    assert (await world.command("status")).buttons == ["Blog", "Shop", "Podcast"]


async def test_a_name_with_a_joiner_in_it_is_understood(world):
    await world.goal("jobs", name="👩\u200d💻 Hiring")
    await world.goal("blog")
    assert (await world.command("status 👩\u200d💻 Hiring")).shown == Mentions("Hiring", "is not measured")
