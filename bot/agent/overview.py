"""The overview's own sections. A check pays for these lines every day, so they are few."""

from sqlmodel import Session

from bot.actions.refresh import up_to_date
from bot.agent.pages import Lines, decision_line, whole_soul
from bot.alarms.ledger import open_alarms
from bot.alarms.sentences import account
from bot.decisions.cards import open_decisions, unapplied
from bot.lib import clock, phrases
from bot.memory import focus
from bot.metrics.status.assessment import assessment_of
from bot.metrics.status.rules import judge
from bot.metrics.status.sentence import describe, sentence
from bot.policy import shared_goals
from bot.spec import WorkflowSpec
from bot.spec.plan import can_start, steps_of, takes_a_draft
from bot.spec.source_steps import source_routes
from bot.wakeups.agent_queue import quoted
from bot.workflows.queries import spec_of
from storage.tables import Workflow

MOST_LISTED = 8
MOST_STARTABLE = 20


def soul(tx: Session, workflow: Workflow) -> Lines:
    return filter(None, whole_soul(tx, workflow))


def status(tx: Session, workflow: Workflow) -> Lines:
    yield sentence(workflow)
    if (measured_at := assessment_of(workflow).measured_at) and clock.now() - measured_at > 2 * clock.DAY:
        yield f"Its newest reading is from {phrases.ago(measured_at)}."
    supporting, alarms = list(spec_of(workflow).metrics)[1:], open_alarms(tx, workflow)
    for name in supporting[:MOST_LISTED]:
        yield f"Supporting, {name}: {describe(workflow, judge(tx, workflow, name))}"
    if len(supporting) > MOST_LISTED:
        yield f"That is {MOST_LISTED} of {len(supporting)} supporting metrics; `plan` names them all."
    for alarm in alarms[:MOST_LISTED]:
        yield f"Alarm (code has sent the owner these words): {account(workflow, alarm)}"
    if len(alarms) > MOST_LISTED:
        yield f"That is {MOST_LISTED} of {len(alarms)} open alarms."


def members(tx: Session, workflow: Workflow) -> Lines:
    if not (named := spec_of(workflow).members):
        return
    yield "Read one with overview and its name. `ask_builder` with member asks its Pulse to act."
    known = shared_goals.open_to_the_model(tx, workflow)
    for member in known:
        reach = "" if shared_goals.is_steered(tx, workflow, member) else " (status only)"
        state = f"{quoted(sentence(up_to_date(tx, member)))}, {phrases.counted(member.open_alarms, 'alarm')}"
        yield f"{member.slug}{reach}: {state}"
    if hidden := len(named) - len(known):
        yield f"{phrases.counted(hidden, 'member')} cannot be read: unknown, which is not the same as well."


def startable(tx: Session, workflow: Workflow) -> Lines:
    spec = spec_of(workflow)
    names = [name for name in dict.fromkeys([*spec.routes, *spec.steps]) if can_start(spec, name)]
    names += source_routes(spec)
    yield from (_startable(spec, name) for name in names[:MOST_STARTABLE])
    if len(names) > MOST_STARTABLE:
        yield f"That is {MOST_STARTABLE} of {len(names)}; read `plan` for the rest."
    if not names:
        yield "Nothing: this workflow starts elsewhere, and you can neither run nor stop it."


def readable(tx: Session, workflow: Workflow) -> Lines:
    if entries := spec_of(workflow).readable:
        yield phrases.trimmed(", ".join(entries), 300)


def open_questions(tx: Session, workflow: Workflow) -> Lines:
    never_applied = [each for each in unapplied(tx, workflow) if each.chased]
    for decision in (*open_decisions(tx, workflow), *never_applied):
        yield decision_line(decision, 200)


def focus_areas(tx: Session, workflow: Workflow) -> Lines:
    for area in focus.open_areas(tx, workflow):
        yield f"{area.id}. {focus.line(area)}"


def _startable(spec: WorkflowSpec, name: str) -> str:
    steps = [step for _, step in steps_of(spec, name)]
    effects = "+".join(dict.fromkeys(step.effect for step in steps))
    measured = ", ".join(dict.fromkeys(metric for step in steps for metric in step.measures))
    what = f"route {name} = {', '.join(spec.routes[name])}" if name in spec.routes else f"step {name}"
    notes = [effects, measured and f"measures {measured}", "takes a draft" * takes_a_draft(spec, name)]
    return f"{what} ({'; '.join(filter(None, notes))})"
