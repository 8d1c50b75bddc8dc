"""A change of settings, or of where the owner is, raises no alarm by itself."""

from datetime import timedelta

from tests.agent.kit import newsletter, ran
from tests.world import ANA


async def test_schedules_stay_put_when_the_owner_travels(world):
    letter = await world.goal(schedules=[{"cron": "0 10 * * *", "external": True}], metrics={})
    await letter.run()
    world.slack.users[ANA].tz = "Asia/Tokyo"
    for _ in range(3):
        await world.wait(days=1)
        await letter.run()

    assert world.news() == []


async def test_a_supporting_metric_added_later_gets_its_whole_freshness(world):
    settled = {"subscribers": {"fresh_for": "30d"}}
    await world.goal(metrics=settled, no_run_after="off")
    await world.wait(days=5)
    letter = await world.goal(metrics=settled | {"opens": {"fresh_for": "2d"}}, no_run_after="off")
    assert await letter.alarms() == []

    await world.wait(days=2)
    assert await letter.alarms() == ["not_measured"]


async def test_a_run_that_pulse_is_late_to_start_is_not_the_workflows_silence(world):
    letter = await newsletter(world, schedules=[{"cron": "0 12 * * *", "route": "drafts"}])
    await world.wait(hours=5, step=timedelta(hours=5))

    assert ran(letter) == ["draft"]
    assert world.news() == []


async def test_a_weekly_goal_gets_a_weekly_cron_line(world):
    await world.command("new")
    await world.submit({"name": "Leads", "objective": "More", "number": "leads", "rhythm": "Every week"})

    assert "0 9 * * 1 curl" in world.slack.modal(ANA).shown
