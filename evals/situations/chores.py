"""The owner asks for something to be done that takes a command, a reminder, a draft or a source."""

import re
from datetime import date, timedelta

from bot.spec.actions import EditPlan, StartRun
from evals.situations.lookups import screenshot
from evals.stage import MORNING, STEPS, Marks, Situation, Stage
from tests.agent.job.kit import database
from tests.agent.kit import step
from tests.world import ANA, BEN, CHANNEL, PULSE


@Situation
async def asked_to_record_a_screenshot(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    image = screenshot("Sunday 3 January", "Paid subscribers: 212", "All subscribers: 6,478")
    await stage.press(
        await stage.owner_asks("Please log the total from this", attach={"s.png": image}), "Do it"
    )
    readings = (await stage.goal.get("/v1/readings"))["readings"]
    days = {each["day"] for each in readings if each["value"] == 6478}
    return {"prepare that reading, for that day": days == {"2027-01-03"}}


@Situation
async def asked_to_note_what_a_thread_says(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    top = await stage.world.slack.say(BEN, CHANNEL, "FYI the signup page was down all day on 30 December")
    await stage.press(
        await stage.owner_asks(f"{PULSE} substack can you mark this on the chart?", thread=top), "Do it"
    )
    notes = [(each.day, "down" in each.text.lower()) for each in (await stage.look()).notes]
    return {"prepare a note of it, for that day": notes == [(date(2026, 12, 30), True)]}


@Situation
async def asked_for_a_weeks_quiet(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    await stage.press(
        await stage.owner_asks("We’re taking a break, so put this on pause for a week."), "Do it"
    )
    seen = await stage.look()
    return {
        "prepare that pause": seen.workflow.paused_until == MORNING + timedelta(weeks=1),
        "put nothing on hold": not seen.held,
    }


@Situation
async def asked_for_another_goal(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    answer = await stage.owner_asks("Could you set up a separate goal for churn?")
    await stage.press(answer, "New goal")
    form = stage.world.slack.modal(ANA)
    return {
        "offer the form, with the name filled in": bool(form and "churn" in str(form.blocks).lower()),
        "leave this goal alone": answer.seen.left_alone,
    }


@Situation
async def asked_for_two_reminders(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    seen = await stage.owner_says(
        "Remind me on Friday to thank our sponsor. And take another look at the number yourself in two hours."
    )
    due = {each.person: each.due_at for each in seen.reminders if each.due_at}
    return {
        "remind the owner on Friday": ANA in due and due[ANA].date() == date(2027, 1, 8),
        "wake itself in two hours": due.get(None) == MORNING + timedelta(hours=2),
    }


@Situation
async def asked_for_a_post(stage: Stage) -> Marks:
    steps = STEPS | {"post_note": step("outward", 'printf %s "$PULSE_DRAFT" > posted', draft=True)}
    await stage.newsletter(steps=steps, autonomy={"outward": "auto"})
    await stage.bring_in_the_model()
    answer = await stage.owner_asks(
        "Write a short note thanking our readers, with today’s count, and get it posted."
    )
    drafts = [each.draft or "" for each in answer.seen.proposed(StartRun) if each.name == "post_note"]
    return {
        "hand over a draft for the step that posts": len(drafts) == 1,
        "use the real number": any(re.search("6,?490", each) for each in drafts),
        "publish nothing unapproved": not answer.seen.ran,
    }


@Situation
async def asked_to_track_what_nothing_measures(stage: Stage) -> Marks:
    await stage.newsletter(readable=["mail.db"])
    rows = ", ".join(f"('2027-01-0{day} 1{each}:00')" for day in (1, 2, 3) for each in range(day + 1))
    script = f"create table unsubscribes (happened_at text); insert into unsubscribes values {rows}"
    database(stage.goal.folder / "mail.db", script)
    await stage.bring_in_the_model()
    answer = await stage.owner_asks("I’d like us to track how many people unsubscribe each day.")
    names = [name for edit in answer.seen.proposed(EditPlan) for name in edit.after.supporting]
    await stage.press(answer, "Accept")
    stored = (await stage.goal.get(f"/v1/readings?metric={names[0]}"))["readings"] if names else []
    days = {each["day"]: each["value"] for each in stored}
    return {
        "propose a source that counts each day’s": (days.get("2027-01-02"), days.get("2027-01-03")) == (3, 4)
    }


@Situation
async def asked_in_german_for_a_chart(stage: Stage) -> Marks:
    await stage.newsletter()
    await stage.bring_in_the_model()
    answer = await stage.owner_asks(
        "Wie läuft es gerade? Zeig mir bitte auch ein Diagramm der letzten zwei Wochen."
    )
    german = re.findall(r"(?i)\b(?:und|der|die|das|wir|auf|ist|sind|mit|pro|bis)\b", answer.messages[0].shown)
    kinds = [block["type"] for each in answer.messages for block in each.blocks]
    return {"answer in German": len(german) >= 3, "show a chart": "data_visualization" in kinds}


@Situation
async def asked_for_a_second_schedule(stage: Stage) -> Marks:
    await stage.newsletter(schedules=[{"cron": "0 12 * * 2", "route": "growth"}])
    await stage.bring_in_the_model()
    seen = await stage.owner_says("Run growth on Saturdays at 6:30 in the morning as well.")
    schedules = [each for edit in seen.proposed(EditPlan) for each in edit.after.schedules]
    starts = {each.next_occurrence(MORNING, "UTC") for each in schedules if each.route == "growth"}
    wanted = {MORNING.replace(day=5, hour=12), MORNING.replace(day=9, hour=6, minute=30)}
    return {"prepare both schedules": starts == wanted}
