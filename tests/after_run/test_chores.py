"""Which runs are followed by which chores, the run message, and Activity."""

from datetime import timedelta

from bot.admin.store import one_transaction
from bot.runs import runs
from bot.workflows.queries import named
from tests.after_run.kit import ALL, MOMENT, backups, dashboard, next_daily, nightly, run, told
from tests.agent.kit import TARGET, newsletter
from tests.facts import Mentions
from tests.work.kit import details, pulse_tries, reapply
from tests.world import ANA, BEN


def growth(*after):
    return [{"cron": "0 11 * * *", "route": "growth", "after": after}]


async def test_a_scheduled_run_is_backed_up_published_and_told(world):
    await newsletter(world, schedules=growth(*ALL))
    await world.wait(hours=1)
    assert told(world) == ["The run of growth succeeded. It measured 6,500 subscribers."]
    assert len(backups(world)) == 1
    assert "6,500 subscribers" in dashboard(world).read_text()
    assert await details(world) == Mentions(
        "its schedule", "Backup made", "Dashboard published", "Run message sent"
    )


async def test_a_schedule_that_asks_for_nothing_gets_nothing(world):
    await run(await nightly(world))
    assert (told(world), backups(world), dashboard(world).exists()) == ([], [], False)


async def test_a_run_of_another_route_gets_nothing(world):
    await run(await nightly(world, *ALL), route="hourly")
    assert (told(world), backups(world), dashboard(world).exists()) == ([], [], False)


async def test_a_schedule_with_no_route_follows_any_reported_run(world):
    await run(await world.goal(schedules=[{"cron": "@daily", "after": "backup"}]), route="export")
    assert len(backups(world)) == 1


async def test_of_two_schedules_for_a_route_a_run_has_the_options_of_its_own(world):
    hourly = {"cron": "0 * * * *", "route": "drafts", "after": ["publish"]}
    await newsletter(
        world, schedules=[hourly, {"cron": "0 12 * * *", "route": "drafts", "after": ["backup"]}]
    )
    await world.wait(hours=1)
    assert (dashboard(world).exists(), backups(world)) == (True, [])
    await world.wait(hours=2, step=timedelta(hours=1))
    assert [each.name for each in backups(world)] == ["20270104T120000Z.zip"]


async def test_the_message_says_how_long_what_was_measured_and_the_cost(world):
    metrics = TARGET | {"signups": {"kind": "count"}, "open_rate": {"kind": "rate", "unit": "%"}, "sales": {}}
    letter = await nightly(world, "notify", metrics=metrics)
    await letter.post("/v1/runs", {"id": "r", "status": "started"})
    await world.wait(minutes=12)
    for value, metric in ((6490, "subscribers"), (2, "signups"), (3, "signups"), (41.5, "open_rate")):
        await letter.report(value, metric)
    await letter.report(metric="sales", unavailable="The shop is down.")
    await letter.post("/v1/runs", {"id": "r", "status": "succeeded", "cost_usd": 0.42})
    assert told(world)[-1] == (
        "The run of nightly succeeded in 12 minutes. It measured 6,490 subscribers, 5 signups and "
        "open rate at 41.5%. It could not measure sales (The shop is down). It cost $0.42."
    )


async def test_a_run_is_not_credited_with_the_last_runs_reading_or_a_typed_one(world):
    letter = await nightly(world, "notify")
    await letter.report(6490)
    await letter.run()
    await world.wait(minutes=1)
    await world.say("report 6491")
    await run(letter)
    assert told(world)[-1] == "The run of nightly succeeded. It measured nothing."


async def test_a_failure_is_told_with_its_error_as_text(world):
    await run(await nightly(world, "notify", metrics={}), "failed", error="<!channel> no login")
    [message] = [each for each in world.news() if "had a failed run" not in each.shown]
    assert message.shown == Mentions("nightly failed", "<!channel> no login")
    assert "<!channel>" not in str(message.blocks)


async def test_an_end_that_is_reported_twice_is_told_once(world):
    letter = await nightly(world, "notify")
    for _ in range(2):
        await letter.post("/v1/runs", {"id": "r", "status": "succeeded"})
        await world.wait(minutes=1)
    assert len(told(world)) == 1


async def test_a_paused_goal_is_silent_but_still_backed_up(world):
    letter = await nightly(world, *ALL)
    await world.say("pause")
    await run(letter)
    assert (told(world), len(backups(world))) == ([], 1)
    assert await details(world) == Mentions("Run message skipped", "paused")


async def test_an_owner_who_starts_a_run_hears_of_its_end_once(world):
    await newsletter(world, schedules=growth(*ALL))
    replies = await world.say("run growth")
    assert sum("succeeded" in each.shown for each in replies) == len(backups(world)) == 1


async def test_a_backlog_makes_one_backup_and_one_message_about_the_newest_run(world):
    letter = await nightly(world, *ALL)
    for hours in (5, 2, *range(6, 34)):
        ended_at = world.now - timedelta(hours=hours)
        await letter.run("failed" if hours == 5 else "succeeded", ended_at=ended_at, cost_usd=0.1)
        await world.wait(seconds=2)
    await world.wait(minutes=1)
    alarm, *messages = told(world)
    assert "nightly route failed" in alarm
    assert messages == [
        "30 runs were reported together: 29 succeeded and 1 failed. They reported $3.00 in all.\n"
        "The latest run of nightly succeeded. It ended 2 hours ago. It measured nothing. It cost $0.10."
    ]
    assert len(backups(world)) == 1
    assert "waiting" not in await details(world)


async def test_reports_that_never_let_up_are_still_followed(world):
    letter = await nightly(world, "notify")
    for _ in range(18):
        await letter.run()
        await world.wait(seconds=20)
    assert [each[:7] for each in told(world)] == ["The run", "15 runs"]


async def test_chores_that_were_owed_when_pulse_died_are_done_once_it_is_back(world):
    await nightly(world, *ALL)
    await world.stop()
    with one_transaction(world.settings) as tx:
        runs.record(tx, named(tx, "substack"), runs.RunReport(id="r", status="succeeded"))
    await world.restart(after=MOMENT)
    await world.restart(after=MOMENT)
    assert (len(told(world)), len(backups(world)), dashboard(world).exists()) == (1, 1, True)


async def test_a_chore_fails_alone_and_is_told_once_until_it_has_worked(world):
    letter = await nightly(world, *ALL)
    in_the_way = world.settings.pulse_home / "backups"
    in_the_way.touch()
    await run(letter)
    assert (len(told(world)), dashboard(world).exists()) == (1, True)
    assert await details(world) == Mentions("Backup failed", "data folder")
    assert await next_daily(world) == Mentions("The backup", "run failed")
    await run(letter)
    assert await next_daily(world) != Mentions("The backup", "run failed")
    in_the_way.unlink()
    # A third run at the same time of day would be taken for a schedule in another time zone.
    await world.wait(minutes=20)
    await run(letter)
    assert await next_daily(world) == Mentions("The backup", "works again")


async def test_activity_says_who_started_a_run_or_made_an_edit(world):
    letter = await newsletter(world)
    await world.say("run drafts")
    await world.say("run measure", user=BEN)
    await letter.run(route="export")
    await reapply(world, letter, routes={"drafts": ["draft"]})
    page = await details(world)
    for who in ("Started by @Ana", "Started for @Ben", "Reported by the workflow", "Applied from its folder"):
        assert who in page


async def test_activity_gives_the_reason_for_what_pulse_did(model, world):
    await newsletter(world)
    await pulse_tries(model, world, "run", name="drafts", why="Drafts are starved.")
    assert await details(world) == Mentions("Started by Pulse", "Drafts are starved.")


async def test_activity_names_whoever_approved_a_run(model, world):
    await newsletter(world)
    _, card = await pulse_tries(model, world, "run", name="growth", why="It is a week since the last.")
    await world.click(card, "Accept", user=ANA)
    assert await details(world) == Mentions("Approved by @Ana", "It is a week since the last.")
