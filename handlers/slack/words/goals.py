"""The words about a goal itself: its readings, alarms, pause, owner and archive."""

from datetime import timedelta

from sqlmodel import Session

from bot.actions import handovers, pauses, workflow_edits
from bot.actions.refresh import watch
from bot.alarms import ledger
from bot.inbox import inbox
from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.messages import views
from bot.messages.views import Say, View
from bot.metrics.readings import ingest
from bot.runs import remote_waits
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model, is_thinking
from bot.workflows.access import require_creator
from bot.workflows.former_credentials import are_left
from bot.workflows.names import all_named
from bot.workflows.queries import archived, metric_named, spec_of, unit_of
from handlers.slack.words.word import Call
from pulse.errors import PERSON, Conflict, NotFound, Refusal
from storage.tables import Workflow

MOST_NAMED = 20
ELSEWHERE = "Its work starts elsewhere, so I cannot stop that."


def check(call: Call) -> View:
    watch(call.tx, call.goal)
    if not (has_model(call.tx, call.goal) and spec_of(call.goal).primary):
        return views.GoalStatus(goal=call.goal.id)
    agent_queue.check(call.tx, call.goal, call.later)
    when = "" if is_thinking(call.tx, call.goal) else " when I can reach the model again"
    lead = f"This is what the numbers say. My own verdict follows{when}."
    return views.GoalStatus(goal=call.goal.id, lead=lead)


def new(call: Call) -> View:
    require_creator(call.who, call.settings)
    name = call.argument
    return views.FormButton(form="new", name=name and name[0].upper() + name[1:])


def report(call: Call) -> View:
    if call.argument is None:
        metric_named(call.goal, None)
        return views.FormButton(form="report", goal=call.goal.id)
    typed, value, when, undated = call.argument
    # A metric's name may read as a day, as "sat" and "orders today" do.
    if undated and (undated[0] or "").casefold() in metric_names(call.goal):
        (typed, value), when = undated, None
    name, written_at, today = _metric_meant(call.goal, typed), call.typed.late_from, call.today
    day = when.seen_from(today, past=True) if when else None
    if day and day > today:
        raise Refusal(f"{phrases.day(day, today)} is still to come; give today or an earlier day.")
    reading = ingest.ReadingReport(metric=name, value=value, at=day or written_at)
    recorded = ingest.record(call.tx, call.goal, reading, call.who.id)
    return views.Echo(goal=call.goal.id, reading=recorded.reading.id)


def retract(call: Call) -> View:
    reading = ingest.last_given(call.tx, call.goal, call.argument and _metric_meant(call.goal, call.argument))
    ingest.retract(call.tx, call.goal, reading, call.who.id)
    return views.Echo(goal=call.goal.id, reading=reading.id)


def snooze(call: Call) -> View:
    length: timedelta = call.argument or clock.DAY
    ledger.snooze(call.tx, call.goal, length, call.who.id)
    snoozed = f"{call.goal.name}’s alarms are snoozed for {phrases.exact_span(length)}"
    return call.say(f"{snoozed}. A new one still reaches you.")


def pause(call: Call) -> View:
    pauses.pause(call.tx, call.goal, call.argument, call.who.id)
    until = f"for {phrases.exact_span(call.argument)}" if call.argument else "until you say `resume`"
    spec = spec_of(call.goal)
    here = any(step.startable for step in spec.steps.values())
    work = " I start no runs." if here else ""
    if not here or any(each.external for each in spec.schedules):
        work += f" {ELSEWHERE}"
    if remote_step := remote_waits.under_way(call.tx, call.goal):
        work += f" {remote_waits.cannot_stop(remote_step)}"
    return call.say(f"{call.goal.name} is paused {until}: no alarms, cards or daily messages.{work}")


def resume(call: Call) -> View:
    lead = (
        "I am watching again. What is still wrong stays open, and other deadlines start from now."
        if call.goal.paused_at
        else "The hold is lifted."
    )
    pauses.resume(call.tx, call.goal, call.who.id)
    return views.GoalStatus(goal=call.goal.id, lead=lead)


def transfer(call: Call) -> View:
    goal, heir = call.goal, call.argument
    workflow_edits.transfer(call.tx, goal, heir.user_id, call.who.id)
    if heir.keeps_reporting and are_left(goal):
        handovers.keep_reporting(call.tx, goal, call.who)
    done = f"{PERSON} now owns {goal.name}, and I have told them."
    return views.Handover(handed=goal.id, text=done, people=[heir.user_id])


def results(call: Call) -> View:
    first, last = call.argument.seen_from(call.today) if call.argument else (None, None)
    return views.Results(goal=call.goal_id, first=first, last=last)


def archive(call: Call) -> View:
    goal = call.goal
    workflow_edits.archive(call.tx, goal, call.who.id)
    return Say(text=f"{goal.name} is archived, with all its history. `unarchive {goal.slug}` brings it back.")


def unarchive(call: Call) -> View:
    goals = _to_bring_back(call)
    if live := next((goal for goal in goals if not goal.archived_at), None):
        raise Conflict(f"{live.name} is not archived. {_in_the_archive(call.tx)}")
    for goal in goals:
        workflow_edits.restore(call.tx, goal, call.who.id)
    return Say(text=" ".join(f"{goal.name} is back, and I am watching it again." for goal in goals))


def metric_names(goal: Workflow) -> dict[str, str]:
    """Each metric by what people type for it: its name, with spaces or underscores, or else its unit."""
    metrics = spec_of(goal).metrics
    known = {unit_of(name, each).casefold(): name for name, each in reversed(metrics.items())}
    return known | {spelt.casefold(): name for name in metrics for spelt in (name.replace("_", " "), name)}


def _metric_meant(goal: Workflow, typed: str | None) -> str:
    return metric_named(goal, typed and metric_names(goal).get(typed.casefold(), typed))[0]


def _to_bring_back(call: Call) -> list[Workflow]:
    """Those named before the word or after it, or else the thread's own."""
    try:
        after = all_named(call.tx, call.who, call.argument, archived=True)
    except NotFound:
        unknown = shown(" ".join(call.argument))
        raise NotFound(f"There is no goal {unknown}. {_in_the_archive(call.tx)}") from None
    before = [call.tx.get_one(Workflow, call.goal_id)] if call.goal_id else []
    if named := before + [goal for goal in after if goal.id != call.goal_id]:
        return named
    if bound := inbox.bound_goal(call.tx, call.typed.channel, call.typed.thread_ts):
        return [bound]
    raise NotFound(_in_the_archive(call.tx))


def _in_the_archive(tx: Session) -> str:
    slugs = [f"`{each.slug}`" for each in tx.exec(archived().limit(MOST_NAMED))]
    mend = f"write `unarchive` and then {phrases.listed(slugs, 'or')}"
    return f"Say which goal to bring back: {mend}." if slugs else "No goal is archived."
