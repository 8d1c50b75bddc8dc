"""Socket Mode, signed requests, and what is typed while neither is heard."""

import json
import time
from datetime import timedelta

import pytest
from slack_sdk.signature import SignatureVerifier

from tests.facts import Mentions
from tests.slack.kit import bound_thread, calls, stored, values
from tests.world import ANA, BEN, CHANNEL, PULSE

either_mode = pytest.mark.parametrize("socket", [False, True], ids=["http", "socket"])


async def post(world, payload, *, secret=None, age=0, headers=()):
    body, stamp = json.dumps(payload), str(int(time.time()) - age)
    signer = SignatureVerifier(secret or world.slack.signing_secret)
    signed = {
        "Content-Type": "application/json",
        "X-Slack-Request-Timestamp": stamp,
        "X-Slack-Signature": signer.generate_signature(timestamp=stamp, body=body),
    }
    async with world.http.post("/slack/events", data=body, headers=signed | dict(headers)) as reply:
        return reply.status, await reply.text()


async def health(world):
    async with world.http.get("/healthz") as reply:
        return reply.status, (await reply.json())["slack"]


def a_dm(world):
    event = {"type": "message", "user": ANA, "channel": world.slack.dm(ANA), "ts": world.slack.next_ts()}
    return world.slack.delivery.wrap(event | {"text": "help with marmalade"})[1]


def replies(world, thread):
    return [each for each in world.slack.messages(thread.channel, thread_ts=thread.ts) if each.user == "UBOT"]


def echoes(world):
    return [each.text for each in world.slack.posted[CHANNEL].values() if each.text.startswith("Recorded")]


@either_mode
async def test_mentions_commands_clicks_forms_and_home_all_arrive(stopped_world, socket):
    world = stopped_world
    await world.start(socket=socket)
    letter = await world.goal()
    [status] = await world.say(f"{PULSE} status substack", channel=CHANNEL)
    await world.slack.redeliver()
    await world.click(status, "Type a reading")
    assert "not a number" in (await world.submit({"value": "lots"}))["value"]
    assert await world.submit({"value": "12"}) == {}
    assert await values(letter) == [12]
    assert "12 subscribers" in (await world.command("status")).shown
    assert "12 subscribers" in (await world.open_home()).shown
    assert replies(world, world.said) == [status]


@either_mode
async def test_an_event_that_pulse_has_no_use_for_is_acknowledged(stopped_world, socket):
    await stopped_world.start(socket=socket)
    envelope = stopped_world.slack.delivery.wrap({"type": "tokens_revoked"})
    assert await stopped_world.slack.send_payload(*envelope) == {}


async def test_slack_can_verify_the_address(world):
    status, text = await post(world, {"type": "url_verification", "challenge": "knock"})
    assert (status, json.loads(text)) == (200, {"challenge": "knock"})


@pytest.mark.parametrize(
    "wrong",
    [
        {"secret": "another"},
        {"age": 301},
        {"age": -301},
        {"headers": {"X-Slack-Signature": ""}},
        {"headers": {"X-Slack-Signature": "v0=é"}},
        {"headers": {"X-Slack-Request-Timestamp": "noon"}},
    ],
)
async def test_a_wrong_or_stale_signature_is_refused_and_stores_nothing(world, wrong):
    before = stored(world)
    status, text = await post(world, a_dm(world), **wrong)
    await world.settle()
    assert status == 401
    assert "check SLACK_SIGNING_SECRET" in text
    assert stored(world) == before


async def test_in_socket_mode_nothing_is_taken_over_http(stopped_world):
    await stopped_world.start(socket=True)
    assert (await post(stopped_world, a_dm(stopped_world)))[0] == 404


async def test_a_refreshed_socket_goes_on_hearing_and_repeats_nothing(stopped_world):
    world = stopped_world
    await world.start(socket=True)
    await world.goal()
    thread = await bound_thread(world)
    await world.slack.refresh_socket()
    await world.slack.connected()
    await world.say("status", thread=thread)
    assert len(replies(world, thread)) == 2


async def test_a_cut_socket_shows_in_health_and_what_was_typed_meanwhile_is_caught_up(stopped_world, caplog):
    world = stopped_world
    await world.start(socket=True)
    letter = await world.goal()
    thread = await bound_thread(world)
    world.slack.refuse_sockets = True
    await world.slack.cut_socket()
    assert await world.say("report 12", thread=thread) == []
    assert await health(world) == (503, "reconnecting")

    await world.slack.until(lambda: world.slack.delivery.sockets.turned_away, timeout=30)
    world.slack.delivery.sockets.expire_urls()
    world.slack.refuse_sockets = False
    await world.wait(seconds=30)
    await world.slack.until(lambda: len(replies(world, thread)) == 2, timeout=30)
    assert await health(world) == (200, "connected")
    assert await values(letter) == [12]
    assert all("Failed to connect" in each.message for each in caplog.records if each.levelname == "ERROR")
    caplog.clear()


async def test_a_socket_that_goes_deaf_is_replaced_and_what_was_typed_is_caught_up(stopped_world):
    world = stopped_world
    await world.start(socket=True)
    letter = await world.goal()
    thread = await bound_thread(world)
    world.slack.delivery.sockets.deafen()
    assert await world.say("report 12", thread=thread) == []

    await world.slack.until(lambda: len(replies(world, thread)) == 2, timeout=60)
    assert await health(world) == (200, "connected")
    assert await values(letter) == [12]


@either_mode
async def test_what_was_typed_while_pulse_was_stopped_is_answered_once(stopped_world, socket):
    world, slack = stopped_world, stopped_world.slack
    await world.start(socket=socket)
    await world.goal()
    old_thread, welcome = await bound_thread(world), world.dms()[0]
    await world.wait(days=8, step=timedelta(days=8))
    await world.stop()
    mention = await slack.say(ANA, CHANNEL, f"{PULSE} status substack")
    for thread in (mention, old_thread, welcome):
        await slack.say(ANA, thread.channel, "check", thread_ts=thread.ts)
    await slack.say(BEN, slack.dm(BEN), "list")
    await slack.say(BEN, CHANNEL, "lunch?")
    for _ in range(2):
        await world.restart(after=timedelta(seconds=30), socket=socket)
        await slack.until(lambda: len(world.dms(BEN)) > 1)
        await world.settle()
    assert [len(replies(world, each)) for each in (mention, old_thread, welcome)] == [2, 2, 1]
    assert len(world.news(BEN)) == 1
    assert "lunch" not in stored(world)


async def test_a_reading_that_is_caught_up_keeps_the_time_it_was_typed(world):
    letter = await world.goal()
    await world.stop()
    typed_at = world.now
    await world.slack.say(ANA, world.slack.dm(ANA), "report 12")
    await world.restart(after=timedelta(days=2))
    [reading] = (await letter.get("/v1/readings?metric=subscribers"))["readings"]
    assert reading["at"].startswith(f"{typed_at:%Y-%m-%dT%H:%M}")
    assert any(
        each.shown == Mentions("Recorded 12 subscribers", "Substack", "4 January") for each in world.news()
    )


async def test_what_a_thread_said_before_pulse_was_mentioned_is_never_taken_for_a_command(world):
    letter = await world.goal()
    await world.say("What do we do about the newsletter?", channel=CHANNEL)
    thread = world.said
    await world.say("pause", thread=thread)
    await world.say(f"{PULSE} status substack", thread=thread)
    await world.restart()
    assert not (await letter.status())["paused"]
    assert len(replies(world, thread)) == 1


async def test_catching_up_goes_on_where_a_rate_limit_stopped_it(world):
    await world.goal()
    welcome = world.dms()[0]
    await world.stop()
    await world.slack.say(ANA, welcome.channel, "list", thread_ts=welcome.ts)
    world.slack.rate_limit("conversations.replies")
    world.slack.calls.clear()
    await world.restart()
    await world.wait(minutes=1)
    await world.slack.until(lambda: replies(world, welcome))
    assert [call.args["channel"] for call in calls(world, "conversations.history")].count(CHANNEL) == 1


async def test_more_threads_than_a_rate_limit_allows_are_each_read_once_and_obeyed_in_order(world):
    letter = await world.goal()
    threads = [await bound_thread(world) for _ in range(4)]
    await world.stop()
    for value, thread in enumerate(reversed(threads)):
        await world.slack.say(ANA, CHANNEL, f"report {value}", thread_ts=thread.ts)
    world.slack.calls.clear()
    world.slack.rate_limit("conversations.replies", after=2)
    await world.restart()
    await world.wait(seconds=30)
    assert [call.error for call in calls(world, "conversations.replies")].count(None) == 4
    assert [each.split()[1] for each in echoes(world)] == ["0", "1", "2", "3"]
    assert sorted(await values(letter)) == [0, 1, 2, 3]


async def test_a_busy_channel_is_read_only_as_far_back_as_the_gap(world):
    await world.goal()
    goals_thread = await bound_thread(world)
    chatter = [world.slack.post(CHANNEL, BEN, text="Lunch?") for _ in range(700)]
    await world.wait(hours=1)
    await world.stop()
    await world.slack.say(ANA, CHANNEL, "report 1", thread_ts=goals_thread.ts)
    await world.slack.say(ANA, CHANNEL, f"{PULSE} report substack 2", thread_ts=chatter[-1].ts)
    await world.slack.say(ANA, CHANNEL, f"{PULSE} report substack 3")
    for _ in range(250):
        world.slack.post(CHANNEL, BEN, text="Lunch?")
    world.slack.calls.clear()
    await world.restart()
    assert [each.split()[1] for each in echoes(world)] == ["1", "2", "3"]
    assert [call.args["channel"] for call in calls(world, "conversations.history")].count(CHANNEL) == 2
