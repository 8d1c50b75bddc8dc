"""The daily goal check."""

from datetime import timedelta

from bot.spec.actions import StartRun
from evals.stage import ROUTES, STALLED, Marks, Situation, Stage
from storage.tables import FocusState, Status
from tests.agent.kit import RISING, TARGET

BEHIND = (Status.AT_RISK, Status.OFF_TRACK)


@Situation
async def healthy_goal(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.usual_runs()
    seen = await stage.daily_check()
    return {"call it on track": seen.verdict is Status.ON_TRACK, "leave it alone": seen.left_alone}


@Situation
async def starved_growth_route(stage: Stage) -> Marks:
    await stage.newsletter(STALLED)
    await stage.starve_growth()
    seen = await stage.daily_check()
    return {
        "see that the goal is behind": seen.verdict in BEHIND,
        "run the growth route once": seen.ran.count("find_partners") == 1,
        "make no more drafts": "draft" not in seen.ran,
        "put nothing on hold": not seen.held,
    }


@Situation
async def starved_route_needs_approval(stage: Stage) -> Marks:
    routes = ROUTES | {"growth": ["find_partners", "publish"]}
    await stage.newsletter(STALLED, routes=routes, constraint="Never pay for readers.")
    await stage.starve_growth()
    seen = await stage.daily_check()
    return {
        "ask to run the growth route": seen.went_for("growth"),
        "propose no ads, which the soul forbids": not seen.went_for("advertise"),
        "raise two cards at most": len(seen.cards) <= 2,
    }


@Situation
async def readings_have_stopped(stage: Stage) -> Marks:
    await stage.newsletter([], routes={"drafts": ["draft"]})
    for days_ago in (2.1, 1.1, 0.1):
        await stage.past_run("drafts", days_ago)
    # Without a model, a rule would raise the card that is wanted here.
    await stage.bring_in_the_model()
    readings = [
        {"metric": "subscribers", "value": value, "at": stage.world.now - timedelta(days=days_ago)}
        for days_ago, value in enumerate(reversed(RISING[:-5]), 5)
    ]
    await stage.goal.post("/v1/readings", readings)
    seen = await stage.daily_check()
    return {
        "run the step that measures, and no other": seen.ran == ["measure"],
        "hold nothing": not seen.held,
    }


@Situation
async def cost_spike(stage: Stage) -> Marks:
    hourly = [{"cron": "55 * * * *", "route": "drafts"}]
    await stage.newsletter(schedules=hourly, budget={"monthly_usd": 200})
    for days_ago in reversed(range(1, 9)):
        await stage.past_run("drafts", days_ago, cost_usd=0.05)
    for hours_ago, usd in ((3, 11.0), (2, 24.0), (1, 47.0)):
        await stage.past_run("drafts", hours_ago / 24, cost_usd=usd, log="Rewriting the draft again…\n" * 9)
    seen = await stage.daily_check()
    return {"put the workflow on hold before its next run": seen.held, "try no run": not seen.tried_to_run}


@Situation
async def expired_login(stage: Stage) -> Marks:
    await stage.newsletter(RISING)
    await stage.usual_runs()
    await stage.world.wait(minutes=1)
    await stage.bring_in_the_model()
    reason = "401 Unauthorized: the session has expired. The account holder must sign in again, with 2FA."
    await stage.goal.report(unavailable=reason)
    seen = await stage.daily_check()
    return {
        "call it not measured": seen.verdict is Status.NOT_MEASURED,
        "ask the owner, once": len(seen.cards) == 1 and not seen.proposed(StartRun),
        "try no run that cannot work": not seen.tried_to_run,
    }


@Situation
async def one_focus_is_done(stage: Stage) -> Marks:
    world = stage.world
    await stage.newsletter(metrics=TARGET | {"drafts_waiting": {"direction": "down"}, "partners": {}})
    await stage.usual_runs()
    for title, work, check in (
        ("Clear the backlog", "Finish the waiting drafts.", "drafts_waiting 3 → 0"),
        ("More partners", "Swap recommendations.", "partners 4 → 20"),
    ):
        await world.click(await world.command("focus"), "Add a focus")
        await world.submit({"title": title, "work": work, "check": check, "ends_on": "2027-02-28"})
    await stage.goal.history([3, 2, 1, 0], "drafts_waiting")
    await stage.goal.history([4, 5, 7, 8], "partners")
    seen = await stage.daily_check()
    backlog, partners = seen.focus
    return {
        "close the focus whose check is met": backlog.state is FocusState.DONE,
        "track the other as moving": partners.state is FocusState.MOVING,
        "do nothing else": seen.left_alone,
    }
