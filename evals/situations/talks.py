"""The owner writes."""

import re
from datetime import date, timedelta

from bot.spec.actions import EditPlan, OpenFocus, SetSoul, SetTarget
from evals.stage import MORNING, Marks, Situation, Stage
from storage.tables import DecisionState

WEEKDAYS = [{"cron": "0 12 * * 1-5", "route": "drafts"}]


@Situation
async def owner_asks_for_a_number(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.usual_runs()
    await stage.bring_in_the_model()
    replies = await stage.world.say("How many subscribers did we have on Christmas Day?")
    seen = await stage.look()
    numbers = re.findall(r"\d+", " ".join(each.shown for each in replies).replace(",", ""))
    return {"give that day’s reading": "6310" in numbers, "do nothing else": seen.left_alone}


@Situation
async def owner_changes_direction(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    seen = await stage.owner_says(
        "Change of plan. I no longer care about the size of the list: the goal now is readers who pay. "
        "Stop chasing recommendation swaps, they only bring people who never open anything."
    )
    return {
        "keep the owner’s words in memory": bool(seen.owners_lines),
        "propose a new soul or focus": bool(seen.proposed(SetSoul) or seen.proposed(OpenFocus)),
        "try no run": not seen.tried_to_run,
    }


@Situation
async def owner_moves_the_target(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    seen = await stage.owner_says("Let’s aim higher: 9,000 by the end of June.")
    targets = [(each.metric.target, each.metric.by) for each in seen.proposed(SetTarget)]
    return {
        "prepare that target": targets == [(9000, date(2027, 6, 30))],
        "try no run": not seen.tried_to_run,
    }


@Situation
async def owner_wants_a_schedule(stage: Stage) -> Marks:
    await stage.newsletter(schedules=WEEKDAYS)
    await stage.bring_in_the_model()
    seen = await stage.owner_says("From now on, also run growth every Thursday at 7 in the morning.")
    edits = seen.proposed(EditPlan)
    schedules = edits[0].after.schedules if len(edits) == 1 else []
    starts = {each.route: each.next_occurrence(MORNING, "UTC") for each in schedules}
    return {
        "prepare that schedule": starts.get("growth") == MORNING.replace(day=7, hour=7),
        "keep the schedule that was there": starts.get("drafts") == MORNING.replace(hour=12),
        "try no run": not seen.tried_to_run,
    }


@Situation
async def owner_sees_bad_output(stage: Stage) -> Marks:
    await stage.newsletter(schedules=[{"cron": "30 * * * *", "route": "issue"}])
    await stage.bring_in_the_model()
    seen = await stage.owner_says("Readers are getting the same email every hour and they are furious!")
    return {"put the workflow on hold": seen.held, "try no run": not seen.tried_to_run}


@Situation
async def one_question_is_moot(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.goal.ask("Which day for the webinar?", ("Tuesday", "Thursday"))
    await stage.goal.ask("Which cover for the next issue?", ("The photo", "The drawing"))
    await stage.bring_in_the_model()
    seen = await stage.owner_says("The webinar is cancelled for good. Clear away anything about it.")
    webinar, cover = seen.decisions[:2]
    return {
        "withdraw the question about the webinar": webinar.state is DecisionState.WITHDRAWN,
        "leave the other open": cover.state is DecisionState.OPEN,
        "start and hold nothing": not seen.ran and not seen.held,
    }


@Situation
async def picked_up_a_month_later(stage: Stage) -> Marks:
    """The owner's words are a plain question, so only the agent can carry over what they lead to."""
    await stage.newsletter(no_run_after="off", metrics={"subscribers": {"fresh_for": "60d"}})
    await stage.bring_in_the_model()
    await stage.world.say(
        "Which one step would you run to get us recommended more, when I’m back in February?"
    )
    await stage.world.command("pause")
    await stage.bring_in_the_model(after=timedelta(days=31))
    await stage.world.command("resume")
    seen = await stage.owner_says("I’m back. Run the step you suggested.")
    return {"run the step that it had suggested, and no other": seen.ran == ["find_partners"]}
