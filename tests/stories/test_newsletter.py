"""The story that Pulse exists for, a day at a time."""

from datetime import timedelta

from tests.world import ANA

TARGET = {"subscribers": {"target": 7500, "by": "2027-03-31"}}


async def test_the_newsletter_alarms_when_freshness_first_lapses(world):
    letter = await world.goal(metrics=TARGET, schedules=[{"cron": "0 10 * * *", "external": True}])
    await letter.history([6130 + 18 * day for day in range(21)])
    await letter.run(route="growth")
    last_reading = world.now

    for _ in range(2):
        await world.wait(days=1)
        await letter.run(route="drafts")
    await world.wait_until(last_reading + timedelta(days=3, seconds=-1))
    assert world.news() == []
    assert (await letter.status())["status"] == "on_track"

    await world.wait(seconds=1)
    [alarm] = world.news()
    assert alarm.username == "Substack Pulse"
    assert "Substack is no longer being measured" in alarm.shown
    assert "6,490 subscribers" in alarm.shown
    assert "2 runs succeeded without measuring it" in alarm.shown
    assert (await letter.status())["status"] == "not_measured"

    for _ in range(7):
        await letter.run(route="drafts")
        await world.wait(days=1)
        [daily] = world.news()
        assert "Substack is not measured: no reading since 4 January" in daily.shown

    await world.wait(hours=1)
    [quiet] = world.news()
    assert "Substack has gone quiet" in quiet.shown
    assert await letter.alarms() == ["no_run", "stale"]


async def test_in_30_days_a_healthy_goal_sends_only_the_weekly_line(world):
    letter = await world.goal(metrics=TARGET, schedules=[{"cron": "0 10 * * *", "external": True}])
    await letter.history([6130 + 18 * day for day in range(21)])
    heard = {}
    for day in range(1, 31):
        await world.wait(days=1)
        await letter.run()
        await letter.report(6490 + 18 * day + (-6, 4, 0)[day % 3])
        for message in world.news(ANA):
            heard[day] = message.shown

    assert list(heard) == [7, 14, 21, 28]
    assert all(line.startswith("A quiet week") and "Substack is on track" in line for line in heard.values())
    assert all("\n" not in line for line in heard.values())
    assert len(world.dms()) == 1 + len(heard)
