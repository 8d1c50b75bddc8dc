"""A pause excuses what fell due in it, and no more."""

from datetime import timedelta

from tests.goals.kit import DAY, alarms_begin_at, at, job, measured, until


async def pause(world, **length):
    """Gives how long it lasted."""
    began = world.now
    await world.command("pause substack")
    await world.wait(step=DAY, **length)
    ended = world.now
    await world.command("resume substack")
    return ended - began


async def test_a_pause_in_the_grace_hour_only_puts_off_the_alarm(world):
    goal = await job(world, {"cron": "0 12 4 * *"})
    await until(world, at(world, 4, 12, 30))
    length = await pause(world, minutes=3)
    assert await alarms_begin_at(world, goal, at(world, 4, 13) + length) == ["no_run"]


async def test_runs_that_fell_due_in_a_pause_stay_excused_after_another(world):
    goal = await job(world, {"cron": "0 12 * * *"})
    await pause(world, days=2)
    await pause(world, minutes=3)
    assert await alarms_begin_at(world, goal, at(world, 6, 13)) == ["no_run"]


async def test_a_pause_puts_off_a_stale_alarm_by_its_length(world):
    goal = await measured(world, [5])
    await world.wait(days=2, step=DAY)
    length = await pause(world, minutes=3)
    assert await alarms_begin_at(world, goal, at(world, 7, 10) + length) == ["stale"]


async def test_the_week_is_not_called_quiet_while_a_goal_is_not_measured(world):
    await measured(world, [5])
    await world.wait(days=2, step=DAY)
    await pause(world, days=4, hours=3)
    await world.wait(hours=20, step=timedelta(hours=20))
    [weekly] = world.news()
    assert "is not measured" in weekly.shown
    assert "quiet" not in weekly.shown
