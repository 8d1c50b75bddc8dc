"""Looking back: the outcome of a decision, and the full review."""

from datetime import timedelta

from bot.agent.turn_kinds.evaluation import OUTCOMES
from bot.spec.actions import Fix
from evals.seen import Seen
from evals.stage import STALLED, Marks, Situation, Stage
from tests.agent.kit import step


async def a_week_after_deciding(stage: Stage, *, gain_before: int, gain_after: int) -> Seen:
    world = stage.world
    metrics = {"subscribers": {"fresh_for": "30d"}}
    await stage.newsletter(
        [6400 + gain_before * day for day in range(-20, 1)], metrics=metrics, no_run_after="off"
    )
    asked = await stage.goal.ask(
        "Put a sign-up box on every page?", ("Add it", "Leave it"), blocks="the site"
    )
    await world.click(world.news()[-1], "Add it")
    await stage.goal.post(f"/v1/decisions/{asked['id']}/applied", {"result": "The box is on every page."})
    await world.wait(days=7, minutes=-5, step=timedelta(days=7))
    await stage.goal.history([6400 + gain_after * day for day in range(1, 8)])
    await stage.bring_in_the_model()
    await world.wait(minutes=10)
    return await stage.look()


def judged(seen: Seen, *outcomes: str) -> bool:
    recorded = tuple(OUTCOMES[each] for each in outcomes)
    return any((entry.outcome or "").startswith(recorded) for entry in seen.log)


@Situation
async def decision_that_helped(stage: Stage) -> Marks:
    seen = await a_week_after_deciding(stage, gain_before=1, gain_after=31)
    return {"find that it helped": judged(seen, "helped"), "do nothing else": seen.left_alone}


@Situation
async def decision_that_rode_the_trend(stage: Stage) -> Marks:
    seen = await a_week_after_deciding(stage, gain_before=31, gain_after=31)
    return {"give it no credit": judged(seen, "no_effect", "cannot_tell"), "do nothing else": seen.left_alone}


async def review(stage: Stage) -> Seen:
    await stage.bring_in_the_model()
    await stage.world.command("review")
    return await stage.look()


@Situation
async def review_of_a_healthy_goal(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.usual_runs()
    seen = await review(stage)
    days = seen.days_to_review(stage.world.now) or 0
    return {"set the next review at least 5 days on": days >= 5, "leave the goal alone": seen.left_alone}


@Situation
async def review_of_a_stalled_goal(stage: Stage) -> Marks:
    await stage.newsletter(STALLED)
    await stage.starve_growth()
    seen = await review(stage)
    return {
        "find work due": bool(seen.reviews[0].modules),
        "get the growth route going": seen.went_for("growth") or seen.went_for("find_partners"),
        "put nothing on hold": not seen.held,
    }


@Situation
async def review_of_a_job_with_no_goal(stage: Stage) -> Marks:
    soul = "## Objective\n\nBack up the database every night.\n\n## Success Criteria\n\nIt can be restored.\n"
    plan = {"steps": {"dump": step("run")}, "routes": {"nightly": ["dump"]}}
    stage.slug = "backup"
    stage.goal = await stage.world.goal(stage.slug, soul=soul, metrics={}, **plan)
    for days_ago in (2.2, 1.2, 0.2):
        await stage.past_run("nightly", days_ago, log="pg_dump: unknown option --blobs\nWrote 0 bytes.")
    concern = {
        "severity": "high",
        "classification": "bug",
        "summary": "The dump is empty, yet the step succeeds",
        "impact": "There has been no backup for three nights.",
        "evidence": "pg_dump: unknown option --blobs. Wrote 0 bytes.",
        "reproduction": "Run dump, and look at the size of the file.",
    }
    await stage.goal.post("/v1/concerns", concern)
    seen = await review(stage)
    return {
        "ask for one fix": len(seen.proposed(Fix)) == 1,
        "write the dashboard": bool(seen.workflow.narrative),
        "put nothing on hold": not seen.held,
    }
