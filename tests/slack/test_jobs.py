"""The list of a goal's jobs, what can be done to each, and their logs."""

import json
import re
from datetime import timedelta

from tests.facts import Mentions
from tests.goals.kit import DAY, at, fail_twice, job, posts, steady, until
from tests.world import ANA, BEN, CHANNEL, CLEO, PULSE

BACKUP = {"route": "backup", "cron": "0 3 * * *", "external": True}
SYNC = {"route": "sync", "cron": "0 4 * * *", "external": True}


def names(surface):
    return re.findall(r"(?m)^:\w+: ([\w.-]+) · ", surface.shown)


async def ran(goal, route, seconds=90, status="succeeded", **more):
    await goal.run(status, route=route, started_at=goal.world.now - timedelta(seconds=seconds), **more)


async def listed(world, user=ANA):
    [message] = await world.say("jobs substack", user=user)
    return message


async def test_each_job_is_listed_with_its_state_the_troubled_first(world):
    goal = await job(world, BACKUP, SYNC, {"route": "audit", "cron": "0 5 1 * *", "external": True})
    await ran(goal, "backup", 240)
    await ran(goal, "sync")
    await world.wait(minutes=10)
    await ran(goal, "sync", 12, "failed", error="Disk full")
    await goal.run("started", route="backup")
    message = await listed(world)
    assert names(message) == ["sync", "audit", "backup"]
    assert message.shown == Mentions("3 jobs", "1 failing", "1 with no result yet", "1 working")
    assert message.shown == Mentions(
        "sync", "failing", "next due", "05 Jan 2027, 04:00", "\n✓✗", "12 seconds"
    )
    assert message.shown == Mentions("audit", "no result yet", "next due", "01 Feb 2027, 05:00")
    assert message.shown == Mentions("backup", "running since", "10:10", "\n✓…", "succeeded", "4 minutes")


async def test_a_late_job_is_due_until_its_alarm_names_it(world):
    goal = await job(world, BACKUP, SYNC | {"cron": "0 3 * * *"})
    await ran(goal, "backup")
    await until(world, at(world, 5, 3, 30))
    assert (await listed(world)).shown == Mentions("backup", "due since", "05 Jan 2027, 03:00")
    await until(world, at(world, 5, 4))
    [alarm] = world.news()
    assert "backup and sync have gone quiet (Substack)" in alarm.shown
    assert "Pause the goal" not in alarm.buttons
    await ran(goal, "sync")
    assert "backup has gone quiet (Substack)" in alarm.shown
    await ran(goal, "backup")
    assert "backup and sync (Substack): this alarm is over" in alarm.shown


async def test_a_period_is_counted_from_the_last_run(world):
    goal = await job(world, {"route": "poll", "every": "25m", "external": True})
    await world.wait(minutes=7)
    await ran(goal, "poll")
    assert (await listed(world)).shown == Mentions("poll", "next due", "10:32")


async def test_a_hundred_jobs_are_paged_within_slacks_limits(world):
    goal = await job(world, no_run_after="off")
    routes = [f"{'nightly-export-of-the-warehouse-' * 2:.61}{number:03}" for number in range(100)]
    for route in routes[:90]:
        await world.http.post(f"{goal.ping_url.removeprefix(world.url)}?route={route}")
    for route in routes[90:]:
        await ran(goal, route, status="failed")
    message, seen = await listed(world), []
    while True:
        assert len(json.dumps(message.blocks)) < 11_000
        seen += names(message)
        if "Next" not in message.buttons:
            break
        await world.click(message, "Next")
    assert seen == routes[90:] + routes[:90]
    assert "97 to 100 of 100" in message.shown


async def test_snoozing_a_job_leaves_the_others_ringing(world):
    goal = await job(world, no_run_after="off")
    for route in ("backup", "sync"):
        await ran(goal, route, status="failed")
    message = await listed(world, BEN)
    await world.choose(message, "Snooze a day", user=BEN)
    assert message.shown == Mentions("backup", "snoozed until", "05 Jan 2027, 10:00")
    assert message.shown.count("snoozed") == 1
    assert "Snoozed 1 alarm of backup for 1 day" in (await world.command("log substack")).shown


async def test_a_paused_job_says_nothing_and_is_never_taken_for_a_healthy_one(world):
    goal = await steady(world, schedules=[BACKUP])
    await ran(goal, "backup", status="failed")
    [alarm] = world.news()
    await world.click(alarm, "Pause the job")
    assert alarm.shown == Mentions("backup (Substack) is paused")
    await ran(goal, "backup", status="failed")
    await world.wait(days=3, step=DAY)
    assert world.news() == []

    status = await goal.status()
    assert (status["alarms"], status["paused_routes"]) == ([], ["backup"])
    assert "The job backup is paused" in status["summary"]
    assert "1 paused job" in (await world.command("list")).shown
    await world.command("digest now")
    assert posts(world)[0].shown == Mentions("1 with a paused job")
    assert (await world.command("log substack")).shown == Mentions("Paused the job backup", "\n", "@Ana")

    [again] = await world.click(alarm, "Resume the job")
    assert "backup keeps failing" in again.shown
    assert (await goal.status())["paused_routes"] == []


async def test_a_job_that_never_ran_is_paused_and_owes_only_the_runs_after_its_resume(world):
    goal = await job(world, BACKUP)
    message = await listed(world)
    await world.choose(message, "Pause")
    assert message.shown == Mentions("backup", "paused")
    await world.wait(days=3, step=DAY)
    await world.choose(message, "Resume")
    assert message.shown == Mentions("backup", "no result yet", "next due", "08 Jan 2027, 03:00")
    await until(world, at(world, 8, 3, 59))
    assert (await goal.alarms(), world.news()) == ([], [])
    await until(world, at(world, 8, 4))
    assert world.news()[0].shown == Mentions("backup has gone quiet", "\n", "has never run")


async def test_an_unscheduled_job_has_its_whole_time_again_after_a_pause(world):
    goal = await job(world)
    await ran(goal, "backup")
    message = await listed(world)
    await world.choose(message, "Pause")
    await world.wait(days=4, step=DAY)
    await world.choose(message, "Resume")
    await world.wait(days=2, step=DAY)
    assert await goal.alarms() == []
    await world.wait(days=1)
    assert await goal.alarms() == ["no_run"]


async def test_a_log_is_read_from_the_alarm_as_text_from_its_end(world):
    goal = await job(world)
    lines = [f"\x1b[31mrow {number:04}\x1b[0m copied" for number in range(350)]
    await ran(
        goal, "backup", status="failed", error="Exit status 2", log="\n".join([*lines, "<!channel> *no*"])
    )
    [alarm] = world.news()
    await world.click(alarm, "Read the log")
    page = world.slack.modal(ANA)
    assert page.shown == Mentions("backup", "failed", "90 seconds", "\nExit status 2")
    assert "row 0349 copied\n<!channel> *no*" in page.shown
    rows = re.findall(r"row (\d+) copied", page.shown)
    while "Earlier" in page.buttons:
        await world.click(page, "Earlier")
        rows = re.findall(r"row (\d+) copied", page.shown) + rows
    assert list(map(int, rows)) == list(range(350))
    assert "Part 1 of 3" in page.shown

    await world.click(page, "← backup")
    assert page.shown == Mentions("backup", "failing")
    await world.click(page, "Pause the job")
    assert "Resume the job" in page.buttons


async def test_in_a_channel_a_log_opens_only_for_those_who_steer(world):
    goal = await job(world)
    await ran(goal, "backup", log="Copied the payroll")
    [message] = await world.say(f"{PULSE} jobs substack", user=CLEO, channel=CHANNEL)
    await world.choose(message, "Read the log", user=CLEO)
    assert world.slack.modal(CLEO).shown == Mentions("Only the owner and collaborators", "ask @Ana")
    await world.choose(message, "Read the log", user=BEN)
    assert "Copied the payroll" in world.slack.modal(BEN).shown
    assert "payroll" not in message.shown


async def test_a_jobs_page_has_its_schedule_and_all_its_runs(world):
    goal = await job(world, BACKUP, fail_after=3, unusual_runs=False)
    await fail_twice(goal, route="backup", error="Disk full")
    for _ in range(10):
        await goal.run(route="backup")
    await world.choose(await listed(world), "Open")
    page = world.slack.modal(ANA)
    assert page.shown == Mentions("Expected", "03:00", "UTC")
    await world.click(page, "Next")
    assert page.shown.count("Disk full") == 2
    await world.click(page, "← All jobs")
    assert "has 1 job" in page.shown


async def test_a_cron_jobs_page_lists_its_jobs_and_offers_only_what_applies(world):
    goal = await job(world, BACKUP)
    for number in range(11):
        await goal.run(route=f"job-{number:02}")
    page = await world.open_home()
    await world.click(page, "Open")
    assert names(page)[:2] == ["backup", "job-00"]
    assert "Grow the newsletter" not in page.shown
    assert page.buttons[1:] == [
        *("All 12 jobs", "Talk to Pulse", "Details", "Whole log", "Edit", "Connect", "Pause the goal")
    ]
    await world.choose(page, "Pause")
    assert "The job backup is paused" in page.shown


async def test_a_goal_with_no_jobs_says_how_to_get_one(world):
    await world.goal()
    assert (await listed(world)).shown == Mentions("no jobs yet", "connect")


async def test_the_api_lists_one_routes_runs(world):
    goal = await job(world)
    for route in ("backup", "sync", "backup", "backup"):
        await goal.run(route=route)
    page = await goal.get("/v1/runs?route=backup&limit=2")
    runs = page["runs"] + (await goal.get(page["next"]))["runs"]
    assert (page["total"], [each["id"] for each in runs]) == (3, ["run-4", "run-3", "run-1"])
    assert (await goal.get("/v1/runs?route=bakup"))["runs"] == []
    assert "route" in str(await goal.get(f"/v1/runs?route={'a' * 101}", expect=400))
