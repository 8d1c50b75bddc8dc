"""Alarms in a channel and at a webhook, and who is on them."""

import asyncio
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from bot.workflows.queries import named
from tests.connectors.kit import DROP
from tests.facts import Mentions
from tests.team.kit import SECRET, cron, posts, trio
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE, SHARED

MINUTE = timedelta(minutes=1)


def events(far):
    return [(each.body["type"], each.body["key"]) for each in far.received]


async def test_a_channel_gets_an_alarm_and_its_end(world):
    goal = await cron(world)
    assert "#goals" in (await world.command("alerts here substack")).shown
    await goal.run("failed", error="No disk.", log="secret log line")
    [alarm], [_] = posts(world), world.news()
    assert alarm.shown == Mentions("Substack had a failed run", "\n", "No disk.")
    await goal.run()
    assert posts(world)[1].shown == Mentions("this alarm is over", "succeeding again")
    assert "this alarm is over" in alarm.shown and len(posts(world)) == 2


async def test_a_channel_that_is_named_late_gets_what_is_open_and_off_stops_it(world):
    goal = await cron(world)
    await goal.run("failed", route="nightly")
    for _ in range(2):
        await world.command("alerts here substack")
    assert len(posts(world)) == 1
    await world.command("alerts off substack")
    await world.wait(hours=1)
    await goal.run("failed", route="weekly")
    assert not any("weekly" in each.shown for each in posts(world))
    assert (await world.command("alerts substack")).shown == Mentions(
        "go to its owner.", "collaborators", "1 day"
    )


async def test_a_private_goal_or_a_shared_channel_gets_nothing(far, stopped_world):
    world = stopped_world
    await world.start(pulse_alert_channel=CHANNEL, pulse_alert_webhook=far.url, pulse_alert_secret=SECRET)
    hidden = await cron(world, "hush", private=True, alerts={"channel": CHANNEL})
    outward = await cron(world, alerts={"channel": SHARED, "webhook": "off"})
    for goal in (hidden, outward):
        await goal.run("failed")
    assert (posts(world), posts(world, SHARED), far.received) == ([], [], [])
    assert world.news(DEV)[0].shown == Mentions(
        "could not post alarms", "another organisation", "alerts here"
    )
    assert "private" in (await world.command("alerts here hush")).shown
    assert "another organisation" in (await world.command("alerts here substack", channel=SHARED)).shown


async def test_a_goal_that_turns_private_is_taken_off_its_channels_alarm(world):
    goal = await cron(world, alerts={"channel": CHANNEL})
    await goal.run("failed", error="No disk.")
    goal = await cron(world, alerts={"channel": CHANNEL}, private=True)
    await goal.run()
    assert ["No disk" in each.shown or "Substack" in each.shown for each in posts(world)] == [False]


async def test_a_flapping_job_neither_floods_the_channel_nor_looks_mended(world):
    goal = await cron(world, alerts={"channel": CHANNEL})
    for _ in range(8):
        await goal.run("failed")
        await world.wait(minutes=20)
        await goal.run()
        await world.wait(minutes=20)
    await goal.run("failed")
    assert len(posts(world)) == 3 and "I’m on it" in posts(world)[-1].buttons
    for _ in range(10):
        await goal.run()
        await world.wait(minutes=20)
    await world.wait(hours=9)
    assert len(posts(world)) == 4 and "is over" in posts(world)[-1].shown


async def test_many_goals_make_few_messages_in_the_operators_channel(stopped_world):
    world = stopped_world
    await world.start(pulse_alert_channel=CHANNEL)
    goals = [await cron(world, f"job-{number}") for number in range(8)]
    for goal in goals:
        await goal.run("failed")
    assert len(posts(world)) == 4
    assert all(f"Job {number} " in "".join(each.shown for each in posts(world)) for number in range(8))


async def test_a_team_talks_under_an_alarm_without_pulse_butting_in(world):
    await (await cron(world, alerts={"channel": CHANNEL})).run("failed")
    [alarm] = posts(world)
    assert await world.say("I think it is the disk", user=BEN, thread=alarm) == []
    [reply] = await world.say(f"{PULSE} status", user=CLEO, thread=alarm)
    assert "Substack" in reply.shown


async def test_im_on_it_shows_on_every_copy_and_stops_escalation(world):
    await (await trio(world, alerts={"channel": CHANNEL}, escalate_after="30m")).run("failed")
    [own], [shared] = world.news(), posts(world)
    await world.click(shared, "I’m on it", user=BEN)
    assert all("@Ben is on it" in each.shown for each in (own, shared))
    assert "@Ben is on it" in (await world.command("status substack")).shown
    await world.wait(hours=2)
    assert world.news(CLEO) == []

    await world.click(own, "Take over")
    assert "@Ana is on it" in shared.shown
    await world.click(own, "Let go")
    await world.wait(minutes=29, step=MINUTE * 29)
    assert world.news(CLEO) == []
    await world.wait(minutes=1)
    assert world.news(CLEO)[0].shown == Mentions("30 minutes", "nobody is on it")


async def test_an_alarm_is_free_again_when_whoever_had_it_stops_steering(world):
    await (await trio(world, alerts={"channel": CHANNEL})).run("failed")
    await world.click(posts(world)[0], "I’m on it", user=CLEO)
    await cron(world, alerts={"channel": CHANNEL})
    assert "I’m on it" in posts(world)[0].buttons


@pytest.mark.parametrize("blocks", ["the post", None])
async def test_a_card_that_will_expire_is_passed_on_half_way(world, blocks):
    goal = await cron(world)
    await goal.ask(blocks=blocks, expires_at=world.now + timedelta(hours=4))
    assert len(world.news()) == 1
    await world.wait(minutes=119)
    assert world.news(BEN) == []
    await world.wait(minutes=1)
    assert "Publish" in world.news(BEN)[0].buttons


async def test_a_webhook_gets_two_signed_events_with_one_key(far, world):
    goal = await cron(world, alerts={"webhook": f"{far.url}/alarms"})
    for status in ("failed", "failed", "succeeded"):
        await goal.run(status, route="nightly", error="No disk." if status == "failed" else None)
        secret = await world.pulse.services.database.read(lambda tx: named(tx, "substack").signing_secret)
    opened, ended = (Webhook(secret).verify(each.raw, dict(each.headers)) for each in far.received)
    assert (opened["type"], ended["type"], opened["key"]) == ("alarm.opened", "alarm.ended", ended["key"])
    assert (opened["workflow"], opened["kind"], opened["subject"]) == ("substack", "failing", "nightly")
    assert "No disk." in opened["summary"] and "succeeding again" in ended["ending"]
    assert secret in (await world.command("connect substack")).shown


async def test_the_operators_webhook_has_its_own_secret_and_is_never_stored(far, stopped_world):
    world = stopped_world
    await world.start(pulse_alert_webhook=f"{far.url}/hunter2hunter2", pulse_alert_secret=SECRET)
    await (await cron(world)).run("failed")
    [sent] = far.received
    assert Webhook(SECRET).verify(sent.raw, dict(sent.headers))["type"] == "alarm.opened"
    assert "hunter2" not in world.stored()


async def test_a_retry_repeats_the_event_and_the_end_waits_behind_it(far, world):
    goal = await cron(world, alerts={"webhook": far.url})
    far.replies = [DROP, 500]
    await goal.run("failed")
    await goal.run()
    await world.restart()
    await world.wait(seconds=10, step=timedelta(seconds=2))
    assert [kind for kind, _ in events(far)] == ["alarm.opened"] * 3 + ["alarm.ended"]
    assert len({(each.headers["webhook-id"], each.raw) for each in far.received[:3]}) == 1


async def test_a_pause_ends_the_incident_and_resuming_opens_another(far, world):
    goal = await cron(world, alerts={"webhook": far.url})
    await goal.run("failed")
    await world.say("pause substack")
    assert "paused" in far.received[-1].body["ending"]
    await world.say("resume substack")
    (_, first), (_, same), (kind, second) = events(far)
    assert first == same != second and kind == "alarm.opened"


async def test_a_failing_destination_is_told_once_and_holds_up_no_other(far, world):
    broken = await cron(world, "blog", alerts={"webhook": "${NOT_SET}", "channel": CHANNEL})
    sound = await cron(world, alerts={"webhook": far.url})
    for route in ("a", "b"):
        await broken.run("failed", route=route)
    await sound.run("failed")
    assert len(far.received) == 1 and posts(world)
    await world.wait(hours=2, step=10 * MINUTE)
    [told] = world.news(DEV)
    assert told.shown == Mentions("cannot send alarms", "NOT_SET", "Blog", "is not set", "keep trying")

    await cron(world, "blog", alerts={"webhook": f"{far.url}/mended"})
    assert [each.path for each in far.received[1:]] == ["/mended"] * 2


async def test_admins_hear_when_a_destination_works_again(far, world):
    far.usual = 503
    await (await cron(world, alerts={"webhook": far.url})).run("failed")
    await world.wait(minutes=10, step=MINUTE)
    far.usual = 200
    await world.wait(minutes=6)
    assert [each.shown for each in world.news(DEV)] == [Mentions("cannot", "503"), Mentions("reach", "again")]


async def test_a_webhook_that_hangs_keeps_no_other_waiting(far, world):
    released = asyncio.Event()

    async def hang(_):
        await released.wait()
        return 200

    slow = await cron(world, "blog", alerts={"webhook": f"{far.url}/slow"})
    quick = await cron(world, alerts={"webhook": f"{far.url}/quick"})
    far.replies, world.patient = [hang], False
    await slow.run("failed")
    await far.called()
    far._arrived.clear()
    await quick.run("failed")
    await far.called()
    assert [each.path for each in far.received] == ["/slow", "/quick"] and len(world.news(ANA)) == 2
    released.set()
