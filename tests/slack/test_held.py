"""One message that Slack keeps failing on holds up no other, is not lost, and shows in /healthz."""

import logging
from datetime import timedelta

import pytest
from sqlmodel import update

from storage.tables import Message
from tests.agent.kit import watched
from tests.facts import Mentions
from tests.model.scripts import Failure
from tests.world import CHANNEL, CLEO, DEV, PULSE

BLOCKING = {"blocks": "Monday's issue"}
UNDRAWABLE = '{"show": "cards", "goal": 1, "decisions": [404]}'


async def queues(world):
    async with world.http.get("/healthz") as reply:
        return (await reply.json())["queues"]


async def minutes(world, how_many):
    await world.wait(minutes=how_many, step=timedelta(minutes=how_many / 3))


async def test_an_edit_that_always_fails_blocks_nothing_and_is_overdue_until_it_is_given_up(world):
    letter = await world.goal()
    await letter.ask(**BLOCKING)
    [card] = world.news()
    world.slack.fail_whenever("chat.update", lambda args: args["ts"] == card.ts)
    await world.click(card, "Publish")
    await letter.ask("Another?", **BLOCKING)
    [other] = world.news()
    await world.click(other, "Hold")
    assert other.buttons == []
    await minutes(world, 15)
    assert await queues(world) == "overdue: outbox"
    await world.wait(days=1, step=timedelta(hours=12))
    assert await queues(world) == "ok"


async def test_an_edit_whose_blocks_always_fail_goes_as_text(world):
    letter = await world.goal()
    await letter.ask(**BLOCKING)
    [card] = world.news()
    world.slack.fail_whenever("chat.update", lambda args: args.get("blocks"))
    await world.click(card, "Publish")
    await minutes(world, 3)
    assert (card.blocks, "Publish the draft?" in card.shown, "@Ana" in card.shown) == ([], True, True)


async def test_a_post_whose_blocks_always_fail_goes_as_text_and_gets_them_if_an_edit_can(world):
    letter = await world.goal()
    world.slack.fail_whenever("chat.postMessage", lambda args: "pears" in str(args.get("blocks")))
    await letter.ask("Sell the pears?", **BLOCKING)
    await letter.ask("Another?", **BLOCKING)
    await minutes(world, 3)
    other, pears = world.news()
    assert "Sell the pears?" in pears.shown
    assert "Publish" in pears.buttons
    assert "Another?" in other.shown


async def test_a_post_whose_words_always_fail_leaves_a_notice(world):
    letter = await world.goal()
    for method in ("chat.postMessage", "chat.update"):
        world.slack.fail_whenever(method, lambda args: "pears" in str(args))
    await letter.ask("Sell the pears?", **BLOCKING)
    await minutes(world, 3)
    assert world.news()[0].shown == Mentions("message for you", "Substack Pulse")


async def test_a_post_goes_out_though_the_search_for_its_first_try_keeps_failing(world):
    letter = await world.goal()
    world.slack.fail("chat.postMessage", "internal_error")
    world.slack.fail_whenever("conversations.history", lambda _: True)
    await letter.ask(**BLOCKING)
    await minutes(world, 3)
    assert "Publish" in world.news()[0].buttons


async def test_a_dm_that_slack_refuses_is_kept_until_it_can_be_delivered(world):
    letter = await world.goal(owner=CLEO)
    dm = world.slack.channels[world.slack.dm(CLEO)]
    dm.archived = True
    await letter.ask(**BLOCKING)
    await minutes(world, 15)
    [told] = world.news(DEV)
    assert "cannot reach @Cleo" in told.shown
    assert await queues(world) == "overdue: outbox"
    dm.archived = False
    await minutes(world, 5)
    assert "Publish" in world.news(CLEO)[0].buttons
    assert await queues(world) == "ok"


@pytest.mark.parametrize("trouble", ["deleted", "always fails"])
async def test_an_alarm_that_joins_a_message_which_cannot_be_edited_is_posted_afresh(world, trouble):
    letter = await world.goal()
    for _ in range(3):
        await letter.run("failed", route="draft")
    [alarm] = world.news()
    if trouble == "deleted":
        world.slack.remove(alarm)
    else:
        world.slack.fail_whenever("chat.update", lambda _: True)
    for _ in range(3):
        await letter.run("failed", route="send", error="No such list")
    await minutes(world, 3)
    [afresh] = world.news()
    assert "No such list" in afresh.shown


async def test_an_alarm_that_cannot_be_drawn_is_not_followed_by_silence(world, caplog):
    letter = await world.goal(owner=CLEO)
    world.slack.down = True
    for _ in range(3):
        await letter.run("failed")
    damage = update(Message).where(Message.view.contains('"alarms"'))
    await world.pulse.services.database.write(lambda tx: tx.exec(damage.values(view=UNDRAWABLE)))
    world.slack.heal()
    await world.wait(minutes=20, step=timedelta(minutes=3))
    assert "bad news" in world.news(CLEO)[0].shown
    assert world.news(DEV)[0].shown == Mentions("could not draw", "@Cleo")
    assert await queues(world) == "overdue: outbox"
    caplog.clear()


async def test_a_typed_message_that_alone_keeps_failing_does_not_hold_up_its_channel(world):
    await world.goal()
    world.slack.fail_whenever("users.info", lambda args: args["user"] == CLEO)
    await world.say(f"{PULSE} status substack", channel=CHANNEL, user=CLEO)
    await world.say(f"{PULSE} status substack", channel=CHANNEL)
    asked = world.said
    await minutes(world, 12)
    assert "Substack" in world.slack.messages(CHANNEL, thread_ts=asked.ts)[0].shown


async def test_a_turn_that_waits_for_the_model_is_overdue(model, world):
    await watched(world)
    model.down = Failure(500)
    await world.say("Are you there?")
    await minutes(world, 15)
    assert await queues(world) == "overdue: turns"
    model.down = None
    await minutes(world, 5)
    assert await queues(world) == "ok"


async def test_a_home_tab_that_slack_refuses_goes_as_text(world, caplog):
    world.slack.fail("views.publish", "invalid_arguments")
    assert "workflows’ goals" in (await world.open_home()).shown
    assert [each.levelno for each in caplog.records if "as text" in each.message] == [logging.ERROR]
    caplog.clear()


async def test_an_answer_that_its_response_url_refuses_with_status_200_goes_by_dm(world):
    await world.goal()
    world.slack.fail("response_url", "used_url", status=200)
    world.slack.fail("views.open", "expired_trigger_id")
    await world.command("edit substack")
    assert world.news()[0].buttons == ["Edit"]
