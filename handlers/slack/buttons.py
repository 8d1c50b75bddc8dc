"""The table of buttons: what each does, and who may click it."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlmodel import Session

from blocks.actions import Action, Target
from bot.actions import handovers, pauses, workflow_edits
from bot.actions.answers import answer
from bot.actions.gate import Actor
from bot.actions.refresh import up_to_date
from bot.actions.undo import undo
from bot.alarms import answers, ledger, paused_jobs
from bot.decisions import lifecycle
from bot.decisions.approvers import require_approver, speaks_for_owner
from bot.decisions.models import Answer, options_of
from bot.imports import imports
from bot.lib import clock
from bot.memory import focus, memory
from bot.messages import outbox, uploads, views
from bot.messages.outbox import Address
from bot.metrics import notes
from bot.metrics.readings import ingest
from bot.wakeups import reminders
from bot.workflows import log, tokens
from bot.workflows.access import Role, require
from bot.workflows.queries import by_id, metric_named, own_row, spec_of
from handlers.slack.modals import decision_of
from pulse.errors import NotFound
from storage.tables import AnomalyAnswer, Decision, FocusState, Import, Person, Reading, Via, Workflow


@dataclass(frozen=True)
class ButtonCall:
    tx: Session
    who: Person
    goal: Workflow
    target: Target

    @property
    def decision(self) -> Decision:
        return decision_of(self.tx, self.goal, self.target)

    @property
    def route(self) -> str:
        return self.target.name or ""

    @property
    def file(self) -> Import:
        return imports.find(self.tx, self.goal, self.target.id)


# The role that it needs, what a refusal says that the person cannot do, and what it does.
Button = tuple[Role, str, Callable[[ButtonCall], None]]


def run_button(tx: Session, who: Person, action: Action, target: Target) -> None:
    if action in NOT_BY_ROLE:
        return NOT_BY_ROLE[action](tx, who, target)
    needed, doing, run = BUTTONS[action]
    goal = by_id(tx, target.goal)
    require(who, goal, needed, doing)
    return run(ButtonCall(tx, who, up_to_date(tx, goal), target))


def _choose(it: ButtonCall) -> None:
    label = options_of(it.decision)[it.target.number].label
    answer(
        it.tx, it.goal, it.decision, it.who, Answer(option=label, by=it.who.id), seen=int(it.target.name or 0)
    )


def _retry(it: ButtonCall) -> None:
    require_approver(it.goal, it.decision, it.who, "retry this")
    if it.decision.owner_only and not speaks_for_owner(it.goal, it.decision, it.who.id):
        require(it.who, it.goal, Role.OWNER, "retry this")
    lifecycle.retry(it.tx, it.goal, it.decision, it.who.id)


def _snooze(it: ButtonCall) -> None:
    length = it.target.number * clock.DAY
    if it.target.name:
        ledger.snooze_roundup(it.tx, it.target.name, length, it.who)
    else:
        ledger.snooze(it.tx, it.goal, length, it.who.id, it.target.id)


def _answer_unusual(said: AnomalyAnswer) -> Callable[[ButtonCall], None]:
    def run(it: ButtonCall) -> None:
        # A metric is given by its name, and a run by its alarm.
        if it.target.id and not it.target.name:
            answers.answer_unusual_run(it.tx, it.goal, it.target.id, it.who, said)
        else:
            answers.answer_unusual(it.tx, it.goal, it.target.name or "", it.who, said)

    return run


def _undo(it: ButtonCall) -> None:
    if not (reading := own_row(it.tx, it.goal, Reading, it.target.id or 0)):
        raise NotFound("That reading is no longer there.")
    ingest.retract(it.tx, it.goal, reading, it.who.id)


def _undo_change(it: ButtonCall) -> None:
    undo(it.tx, it.goal, it.target.id or 0, Actor(it.who.id, address=Address(Via.DM, it.who.id)))


def _close_focus(it: ButtonCall, state: FocusState) -> None:
    focus.track(it.tx, it.goal, it.target.id or 0, state, None, it.who.id)


def _make_primary(it: ButtonCall) -> None:
    name, metric = metric_named(it.goal, it.target.name)
    workflow_edits.set_metrics(it.tx, it.goal, {name: metric} | spec_of(it.goal).metrics, it.who.id)


def _remove_metric(it: ButtonCall) -> None:
    name, _ = metric_named(it.goal, it.target.name)
    others = {each: metric for each, metric in spec_of(it.goal).metrics.items() if each != name}
    workflow_edits.set_metrics(it.tx, it.goal, others, it.who.id)


def _answer_about_file(it: ButtonCall) -> None:
    about, _, place = (it.target.name or "").partition(" ")
    imports.answer(it.tx, it.file, it.target.number, about, int(place))


def _talk(it: ButtonCall) -> None:
    opener = views.GoalStatus(goal=it.goal.id, lead="Reply in this thread to talk about it.")
    outbox.post(it.tx, opener, Address(Via.DM, it.who.id))


def _credentials(change: Callable[[Session, Workflow], object], did: str) -> Button:
    def run(it: ButtonCall) -> None:
        change(it.tx, it.goal)
        log.record(it.tx, it.goal, did, person=it.who.id)

    return Role.OWNER, "connect it", run


def _export_results(tx: Session, who: Person, target: Target) -> None:
    """The file holds only what the person may see."""
    view = views.Results.model_validate_json(target.name or "{}")
    if view.goal:
        require(who, by_id(tx, view.goal), Role.MEMBER)
    uploads.export(tx, who.id, view)


NOT_BY_ROLE: dict[Action, Callable[[Session, Person, Target], None]] = {
    Action.EXPORT_RESULTS: _export_results,
    Action.KEEP_REPORTING: lambda tx, who, to: handovers.keep_reporting(tx, by_id(tx, to.goal), who),
}

_STEERS, _ON_DUTY, _OWNS = Role.COLLABORATOR, Role.STAND_IN, Role.OWNER
_IMPORTING = "import history"

BUTTONS: dict[Action, Button] = {
    Action.CHOOSE: (_STEERS, "answer this", _choose),
    Action.REFUSE: (
        _STEERS,
        "answer this",
        lambda it: answer(it.tx, it.goal, it.decision, it.who, Answer(refused=True, by=it.who.id)),
    ),
    Action.TAKE: (
        _STEERS,
        "take its alarms",
        lambda it: ledger.take(it.tx, it.goal, it.target.id, it.who.id),
    ),
    Action.LET_GO: (
        _STEERS,
        "take its alarms",
        lambda it: ledger.let_go(it.tx, it.goal, it.target.id, it.who.id),
    ),
    Action.RETRY: (_STEERS, "retry this", _retry),
    Action.STOP_CHASING: (
        _STEERS,
        "close this",
        lambda it: lifecycle.stop_chasing(it.tx, it.goal, it.decision, it.who.id),
    ),
    Action.SNOOZE: (_STEERS, "snooze its alarms", _snooze),
    Action.VOUCH: (_STEERS, "confirm a reading", _answer_unusual(AnomalyAnswer.REAL)),
    Action.REJECT: (_STEERS, "reject a reading", _answer_unusual(AnomalyAnswer.BROKEN)),
    Action.NEW_NORMAL: (_STEERS, "say what is normal", _answer_unusual(AnomalyAnswer.NEW_NORMAL)),
    Action.CONFIRM_RUN: (
        _STEERS,
        "confirm a run",
        lambda it: answers.confirm_run(it.tx, it.goal, it.target.id, it.who),
    ),
    Action.UNDO: (_STEERS, "retract readings", _undo),
    Action.UNDO_CHANGE: (_STEERS, "undo a change", _undo_change),
    Action.IMPORT: (
        _STEERS,
        _IMPORTING,
        lambda it: imports.accept(it.tx, it.goal, it.file, it.target.number, it.who.id),
    ),
    Action.IMPORT_ANSWER: (_STEERS, _IMPORTING, _answer_about_file),
    Action.IMPORT_AGAIN: (
        _STEERS,
        _IMPORTING,
        lambda it: imports.start_over(it.tx, it.file, it.target.number),
    ),
    Action.IMPORT_CANCEL: (_STEERS, _IMPORTING, lambda it: imports.cancel(it.tx, it.file, it.who.id)),
    Action.IMPORT_COUNT_FROM: (
        _OWNS,
        "change its target",
        lambda it: imports.count_from(it.tx, it.goal, it.file, it.who.id),
    ),
    Action.IMPORT_UNDO: (
        _STEERS,
        "undo an import",
        lambda it: imports.undo(it.tx, it.goal, it.file, it.who.id),
    ),
    Action.EXPORT_LOG: (
        _STEERS,
        "read its log",
        lambda it: uploads.export(it.tx, it.who.id, views.Log(goal=it.goal.id)),
    ),
    Action.REMOVE_NOTE: (
        _STEERS,
        "remove a note",
        lambda it: notes.remove(it.tx, it.goal, it.target.id or 0),
    ),
    Action.CANCEL_REMINDER: (
        _STEERS,
        "cancel a reminder",
        lambda it: reminders.cancel(it.tx, it.goal, it.target.id or 0, it.who.id),
    ),
    Action.TALK: (_STEERS, "talk it through", _talk),
    Action.FOCUS_DONE: (_OWNS, "close a focus", lambda it: _close_focus(it, FocusState.DONE)),
    Action.FOCUS_DROP: (_OWNS, "close a focus", lambda it: _close_focus(it, FocusState.DROPPED)),
    Action.FORGET_LINE: (
        _STEERS,
        "change its memory",
        lambda it: memory.remove(it.tx, it.goal, it.who, it.target.id or 0),
    ),
    Action.FORGET_ROUTE: (
        _OWNS,
        "retire a route",
        lambda it: ledger.forget_route(it.tx, it.goal, it.route, it.who.id),
    ),
    Action.PAUSE: (_ON_DUTY, "pause it", lambda it: pauses.pause(it.tx, it.goal, None, it.who.id)),
    Action.RESUME: (_ON_DUTY, "resume it", lambda it: pauses.resume(it.tx, it.goal, it.who.id)),
    Action.SNOOZE_JOB: (
        _STEERS,
        "snooze its alarms",
        lambda it: ledger.snooze_job(it.tx, it.goal, it.route, it.target.number * clock.DAY, it.who.id),
    ),
    Action.PAUSE_JOB: (
        _ON_DUTY,
        "pause a job",
        lambda it: paused_jobs.pause(it.tx, it.goal, it.route, it.who),
    ),
    Action.RESUME_JOB: (
        _ON_DUTY,
        "resume a job",
        lambda it: paused_jobs.resume(it.tx, it.goal, it.route, it.who),
    ),
    Action.MAKE_PRIMARY: (_OWNS, "change its metrics", _make_primary),
    Action.REMOVE_METRIC: (_OWNS, "change its metrics", _remove_metric),
    Action.REPLACE_PING: _credentials(tokens.replace_ping_key, "Made a new ping URL"),
    Action.REPLACE_SIGNING: _credentials(tokens.replace_signing_secret, "Replaced the signing secret"),
    Action.REVOKE: _credentials(tokens.revoke, "Revoked the ping URL and every token"),
}
