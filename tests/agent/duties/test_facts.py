"""What one read of the overview tells the agent."""

import pytest

from tests.agent.duties.kit import CONCERN, ago, calm, conclude, does, mornings, overview
from tests.agent.kit import PLAN
from tests.facts import Mentions
from tests.model.scripts import call
from tests.storage.kit import sql


async def test_failed_runs_come_with_their_errors_and_the_usual_failure_share(model, world):
    letter = await calm(world)
    for days in (2, 3, 4):
        await letter.run(ended_at=ago(days=days))
    await letter.run()
    await letter.run("failed", route="growth", error="The editor crashed")
    read = await overview(model, world)
    assert read == Mentions("Run 5", "growth failed", "The editor crashed")
    assert read == Mentions("Failure share: 50%", "median is 0%")


async def test_a_first_days_failures_are_not_passed_off_as_usual(model, world):
    await (await calm(world)).run("failed")
    assert await overview(model, world) == Mentions("100% in", "median is unknown")


async def test_green_runs_that_measured_nothing_are_counted(model, world):
    letter = await calm(world)
    for _ in range(3):
        await world.wait(hours=1)
        await letter.run()
    await letter.report(6500, run="run-1")
    assert await overview(model, world) == Mentions("3 succeeded", "2 of", "measured nothing")


async def test_a_starved_route_shows_in_its_share_and_its_schedule(model, world):
    letter = await calm(world, schedules=[{"cron": "0 8 * * 1", "route": "growth", "external": True}])
    await letter.run(route="growth", ended_at=ago(days=9))
    for _ in range(9):
        await letter.run(route="drafts")
    read = await overview(model, world)
    assert read == Mentions(
        "growth: ran 1 time in 14 days", "all routes: 10", "9 days ago", "0 8 * * 1", "starts elsewhere"
    )
    assert read == Mentions("drafts: ran 9 times in 14 days", "all routes: 10")


async def test_a_scheduled_run_that_did_not_start_is_told_with_its_reason(model, world):
    await calm(world, **PLAN | {"schedules": [{"cron": "0 12 * * *", "route": "drafts"}]})
    await world.command("hold substack")
    await world.wait(hours=2)
    assert await overview(model, world) == Mentions("1 run", "drafts", "did not start")


async def test_spend_is_set_against_the_week_before_the_budget_and_the_usual_run(model, world):
    letter = await calm(world, budget={"monthly_usd": 40})
    for days, cost in ((10, 1), (9, 1), (2, 1), (1, 1.9), (0, 5)):
        await letter.run(ended_at=ago(days=days), cost_usd=cost)
    read = await overview(model, world)
    assert read == Mentions("$7.90 in 7", "$2.00", "7 before")
    assert "$7.90 of $40" in read
    assert read == Mentions("Run 5", "$5.00", "median is $1.00")
    assert "Run 4 cost" not in read


async def test_a_week_with_no_cost_reported_is_not_a_week_that_cost_nothing(model, world):
    await (await calm(world)).run(cost_usd=3)
    assert await overview(model, world) == Mentions("$3.00 in 7", "none reported")


@pytest.mark.parametrize(
    ("error", "hint"), [("Session has expired", "an expired login"), ("insufficient_quota", "spent credit")]
)
async def test_an_error_can_hint_at_a_login_or_at_credit(model, world, error, hint):
    await (await calm(world)).run("failed", error=error)
    assert f"hints at {hint}" in await overview(model, world)


async def test_a_supporting_metric_that_cannot_be_measured_can_hint_too(model, world):
    letter = await calm(world, metrics={"subscribers": {}, "opens": {}})
    await letter.report(metric="opens", unavailable="HTTP 401")
    assert await overview(model, world) == Mentions("hints at", "expired login")


async def test_plan_changes_and_answers_are_told_until_the_next_check(model, world):
    letter = await calm(world, **PLAN | {"autonomy": {"change": "auto"}})
    await does(model, world, call("change_plan", edit="route", name="count", value="measure", why="Handy."))
    await letter.ask(blocks="the issue")
    await world.click(world.news()[-1], "Hold")
    await mornings(world, 2)
    first, second = (request.result for request in model.asked("check") if request.step)
    for fact in ("Plan revision 2: ", 'Answered: "“Publish the draft?” → Hold"'):
        assert fact in first
        assert fact not in second


async def test_a_failed_check_leaves_its_facts_for_the_next(model, world):
    letter = await calm(world)
    await mornings(world)
    await world.wait(hours=1)
    await letter.run("failed", error="Disk full")
    model.on("check", *[conclude("no such verdict")] * 3)
    await mornings(world, 2)
    assert model.asked("check")[-1].result == Mentions("last check", "1 failed")


async def test_a_review_sees_what_the_checks_before_it_have_seen(model, world):
    await (await calm(world)).run("failed", error="Disk full")
    await mornings(world)
    await world.say("review substack")
    assert "Disk full" in model.asked("review_gate")[-1].result


async def test_the_gravest_concerns_come_first_and_a_cut_list_says_so(model, world):
    letter = await calm(world)
    await letter.post("/v1/concerns", CONCERN | {"summary": "Account at risk", "severity": "high"})
    for number in range(5):
        await world.wait(minutes=1)
        await letter.post("/v1/concerns", CONCERN | {"summary": f"Typo {number}"})
    read = await overview(model, world)
    assert read == Mentions("Concern 1", "high, open", "1 time", "Account at risk")
    assert "4 of 6" in read


@pytest.mark.parametrize(("kind", "change"), [("level", "+30"), ("count", "+6,520")])
async def test_the_metrics_change_is_told_for_each_attributed_action(model, world, kind, change):
    letter = await calm(world, metrics={"subscribers": {"kind": kind}})
    await world.wait(hours=1)
    await letter.report(6520, action="guest post")
    assert await overview(model, world) == Mentions('"guest post"', f"28 days: {change}", "1 reading")


async def test_a_shared_resource_names_no_goal_that_is_private_or_kept_from_the_model(model, world):
    shared = {"resources": ["the X account"]}
    await calm(world, **shared)
    await world.goal("podcast", **shared)
    await world.goal("merger", private=True, **shared)
    await world.goal("payroll", model=False, **shared)
    await world.goal("shop", resources=["Stripe"])
    assert await overview(model, world) == Mentions("the X account", 'used by "Podcast"')


async def test_a_workflow_that_never_reported_a_run_has_unknown_runs(model, world):
    await calm(world)
    assert "Runs: unknown" in await overview(model, world)


async def test_a_listing_that_fails_is_unknown_and_the_rest_is_still_read(model, world, caplog):
    await (await calm(world)).run("failed", error="Disk full")
    sql(world.store, "ALTER TABLE run RENAME COLUMN error TO lost")
    whole, runs = await does(model, world, call("read", what="overview"), call("read", what="runs"))
    assert whole == Mentions("Runs: unknown", "failed")
    assert "is on track" in whole
    assert runs == Mentions("unknown", "reading it failed")
    caplog.clear()
