"""Slack being slow, down or unwilling loses nothing and repeats nothing."""

import asyncio
import logging
from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.slack.kit import bound_thread, calls, values
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE

BLOCKING = {"blocks": "Monday's issue"}


async def test_a_post_whose_reply_is_lost_is_not_posted_again(world):
    letter = await world.goal()
    world.slack.drop_reply("chat.postMessage")
    asked = await letter.ask(**BLOCKING)
    await world.restart(after=timedelta(minutes=1))
    [card] = world.news()
    await world.click(card, "Publish")
    assert (await letter.decision(asked))["state"] == "answered"
    assert "Publish" not in card.buttons


async def test_a_lost_reply_in_a_thread_is_not_posted_again(world):
    await world.goal()
    world.slack.drop_reply("chat.postMessage")
    thread = await bound_thread(world)
    await world.wait(minutes=1)
    assert len(world.slack.messages(CHANNEL, thread_ts=thread.ts)) == 1


async def test_what_waited_for_slack_arrives_in_order_even_after_a_restart(world):
    letter = await world.goal()
    world.slack.down = True
    for number in range(9):
        await letter.ask(f"Question {number}?", **BLOCKING)
    await world.wait(hours=2, step=timedelta(minutes=20))
    await world.stop()
    world.slack.heal()
    await world.restart(after=timedelta(minutes=1))
    await world.settle()
    assert [each.text for each in world.news()] == [f"Substack asks: Question {n}?" for n in range(9)]


async def test_a_rate_limit_is_waited_out(world):
    letter = await world.goal()
    world.slack.rate_limit("chat.postMessage", retry_after=90)
    await letter.ask(**BLOCKING)
    tried = len(calls(world, "chat.postMessage"))
    await world.wait(seconds=89, step=timedelta(seconds=30))
    assert len(calls(world, "chat.postMessage")) == tried
    await world.wait(seconds=1)
    assert len(world.news()) == 1


async def test_a_rate_limit_holds_back_every_channel_and_costs_no_search_of_history(world):
    letter, podcast = await world.goal(), await world.goal("podcast", owner=CLEO)
    world.slack.calls.clear()
    world.slack.rate_limit("chat.postMessage", retry_after=30)
    await letter.ask(**BLOCKING)
    await podcast.ask(**BLOCKING)
    assert len(calls(world, "chat.postMessage")) == 1
    await world.wait(seconds=30)
    assert len(world.news()) == len(world.news(CLEO)) == 1
    assert calls(world, "conversations.history") == []


@pytest.mark.parametrize("error", ["internal_error", "invalid_auth", "rate_limited", "team_added_to_org"])
async def test_an_error_that_can_pass_loses_nothing(world, error):
    letter = await world.goal()
    world.slack.fail("chat.postMessage", error, times=8)
    await letter.ask(**BLOCKING)
    await world.wait(minutes=10, step=timedelta(minutes=1))
    assert len(world.news()) == 1


async def test_a_message_and_a_click_count_while_slack_takes_no_calls(world):
    letter = await world.goal()
    asked = await letter.ask(**BLOCKING)
    [card] = world.news()
    await world.wait(minutes=5)
    world.slack.down = True
    await world.click(card, "Publish")
    await world.say("report 12")
    await world.say("status", user=CLEO)
    assert (await letter.decision(asked))["state"] == "answered"
    assert await values(letter) == [12]
    world.slack.heal()
    await world.wait(minutes=1)
    assert "Publish" not in card.buttons
    assert len(world.news()) == len(world.news(CLEO)) == 1


async def test_a_stranger_whom_slack_will_not_describe_is_asked_to_try_again(world):
    world.slack.down = True
    assert "try again shortly" in (await world.command("list", user=CLEO)).shown


async def test_a_command_that_slack_holds_up_is_acknowledged_first_and_answered_after(world):
    await world.goal()
    world.slack.delivery.ack_seconds = 3
    world.slack.delay("users.info", 3)
    assert await world.slack.command(CLEO, CHANNEL, "status substack") is None
    await world.settle()
    assert "Substack" in world.slack.ephemerals(CLEO)[0].shown


async def test_a_command_that_was_acknowledged_outlasts_a_restart_and_keeps_its_time(world):
    letter = await world.goal(collaborators=[])
    world.slack.add_user("UNEW", "Noor")
    world.slack.down = True
    await world.goal(collaborators=["UNEW"])
    world.slack.heal()
    world.slack.delay("users.info", 2.2)
    world.slack.fail("users.info", "internal_error", times=9)
    typed_at = world.now
    assert await world.slack.command("UNEW", CHANNEL, "report substack 12") is None
    await world.stop()
    world.slack.heal()
    await world.restart(after=timedelta(hours=1))
    [reading] = (await letter.get("/v1/readings?metric=subscribers"))["readings"]
    assert reading["at"].startswith(f"{typed_at:%Y-%m-%dT%H:%M}")
    # Its response URL has lapsed.
    assert "Recorded 12" in world.news("UNEW")[0].shown


async def test_an_answer_too_late_for_the_acknowledgement_goes_by_the_response_url(world):
    await world.goal()
    world.slack.calls.clear()
    world.slack.delay("users.info", 1)
    command = asyncio.create_task(world.slack.command(CLEO, CHANNEL, "list"))
    await world.slack.until(lambda: calls(world, "users.info"))
    await world.wait(seconds=3)
    assert await command is None
    await world.settle()
    assert "Substack" in world.slack.ephemerals(CLEO)[0].shown


async def test_an_answer_that_its_response_url_keeps_refusing_goes_by_dm(world):
    await world.goal()
    world.slack.fail("response_url", "invalid_blocks", status=500, times=9)
    world.slack.fail("views.open", "expired_trigger_id")
    await world.command("edit substack")
    assert world.news()[0].buttons == ["Edit"]


async def test_a_window_that_does_not_open_leaves_a_way_to_try_again(world):
    world.slack.fail("views.open", "expired_trigger_id", times=2)
    offer = await world.command("new")
    [told] = await world.click(offer, "New goal")
    assert "button again" in told.shown
    await world.click(offer, "New goal")
    assert world.slack.modal(ANA).title == "New goal"


async def test_a_window_that_slack_will_not_fill_says_so(world):
    world.slack.fail("views.update", "view_too_large")
    await world.command("new")
    assert "close it" in world.slack.modal(ANA).shown


async def test_a_message_that_slack_finds_too_long_keeps_its_top_and_its_buttons(world):
    letter = await world.goal()
    asked = [await letter.ask(f"Question {number}? " + "Why not. " * 60) for number in range(5)]
    world.slack.longest_message = 4_000
    [listed] = await world.say("decisions substack")
    assert "has the rest" in listed.shown
    await world.click(listed, "Publish")
    assert (await letter.decision(asked[0]))["state"] == "answered"


async def test_an_answer_that_a_thread_in_a_dm_will_not_take_goes_below_it(world):
    await world.goal()
    world.slack.fail("chat.postMessage", "cannot_reply_to_message")
    [reply] = await world.say("status", thread=world.dms()[0])
    assert reply.thread_ts is None


async def test_blocks_that_slack_will_not_take_go_as_text(world, caplog):
    letter = await world.goal()
    world.slack.fail("chat.postMessage", "invalid_blocks")
    await letter.ask(**BLOCKING)
    assert "Publish the draft?" in world.news()[0].shown
    assert any(each.levelno == logging.ERROR for each in caplog.records)
    caplog.clear()


async def test_a_default_is_not_taken_on_a_card_that_went_as_text(world, caplog):
    letter = await world.goal()
    world.slack.fail("chat.postMessage", "invalid_blocks")
    retry = {"label": "Retry", "effect": "run"}
    asked = await letter.ask("Retry?", [retry], default="Retry", default_at=world.now + timedelta(hours=1))
    await world.wait(hours=3, step=timedelta(hours=1))
    assert (await letter.decision(asked))["state"] == "open"
    caplog.clear()


async def test_an_answer_that_a_channel_will_not_take_goes_by_dm(world):
    await world.goal()
    world.slack.fail("chat.postMessage", "restricted_action_thread_locked")
    [reply] = await world.say(f"{PULSE} status substack", channel=CHANNEL)
    assert reply.channel == world.slack.dm(ANA)


async def test_a_deleted_card_holds_up_nothing(world):
    letter = await world.goal()
    asked = await letter.ask(**BLOCKING)
    world.slack.remove(world.news()[0])
    await letter.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": "No longer needed."})
    await letter.ask("Another?", **BLOCKING)
    assert "Another?" in world.news()[0].shown
    assert world.news(DEV) == []


async def test_an_admin_is_told_once_that_pulse_is_out_of_the_digest_channel(world):
    await world.goal()
    await world.command("digest here 11:00")
    world.slack.channels[CHANNEL].bot_is_member = False
    await world.wait(days=2, step=timedelta(hours=12))
    [told] = world.news(DEV)
    assert told.shown == Mentions("could not post", "#goals", "not in it")


async def test_an_admin_is_told_that_an_owner_is_deactivated(world):
    await world.goal(owner=CLEO)
    world.slack.users[CLEO].deleted = True
    await world.wait(days=2, step=timedelta(hours=12))
    [told] = world.news(DEV)
    assert "@Cleo is deactivated" in told.shown
    assert "/pulse transfer substack" in told.shown
    assert "now owns Substack" in (await world.command(f"transfer substack <@{BEN}>", user=DEV)).shown


async def test_a_refused_look_up_does_not_pass_for_a_deactivated_owner(world):
    await world.goal()
    await world.wait(minutes=5)
    world.slack.fail("users.info", "access_denied")
    assert "Substack" in (await world.command("status")).shown
    assert world.news(DEV) == []


async def test_an_admin_is_told_how_to_mend_a_home_tab_that_is_off(world):
    world.slack.fail("views.publish", "not_enabled")
    await world.open_home(CLEO)
    assert "tab is on" in world.news(DEV)[0].shown
    assert "Welcome to Pulse" in (await world.open_home(CLEO)).shown


@pytest.mark.parametrize("opening", ["/pulse new", "/pulse edit", "Type a reading"])
async def test_a_form_opens_before_anything_is_looked_up(world, opening):
    await world.goal()
    status = await world.command("status")
    await world.wait(minutes=5)
    world.slack.calls.clear()
    if opening.startswith("/"):
        await world.command(opening.removeprefix("/pulse "))
    else:
        await world.click(status, opening)
    assert [call.method for call in world.slack.calls] == ["views.open", "users.info", "views.update"]
    assert "submit" in world.slack.modal(ANA).definition
