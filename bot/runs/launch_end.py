"""The end of a run that Pulse started, and who hears of it."""

from sqlmodel import Session

from bot.decisions import cards, waits
from bot.decisions.lifecycle import Withdrawal, withdraw_for
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.views import Say
from bot.runs import launches, measured, run_warnings, runs
from bot.runs.run_outcomes import Outcome
from bot.spec.source_steps import is_source
from bot.wakeups import agent_queue
from bot.workflows import log
from storage.tables import (
    Decision,
    DecisionState,
    Launch,
    LaunchState,
    LogEntry,
    Run,
    RunStatus,
    Workflow,
)

MAYBE_DONE = "so it may or may not have done its work"
CRASHED = f"I went down while it was running, {MAYBE_DONE}"
HOW_IT_WENT = {
    RunStatus.SUCCEEDED: "succeeded",
    RunStatus.FAILED: "failed",
    RunStatus.INTERRUPTED: "was cut short",
}


def end(
    tx: Session,
    workflow: Workflow,
    launch: Launch,
    status: RunStatus,
    reason: str | None,
    *,
    in_doubt: bool = False,
) -> None:
    """Ends a launch, and its run if that began. It is `in_doubt` if nobody knows whether it did its work."""
    run = tx.get(Run, launch.run_id) if launch.run_id else None
    on_purpose, launch.stopping = launch.stopping, False
    launch.state = LaunchState.ENDED if run else LaunchState.SKIPPED
    launch.due_at, launch.reason = None, reason
    if run:
        stopped = on_purpose and status is RunStatus.INTERRUPTED
        runs.end(tx, workflow, run, Outcome(status, reason, stopped=stopped), clock.now())
        if status is not RunStatus.SUCCEEDED:
            withdraw_its_questions(tx, workflow, run)
    readings = measured.in_words(tx, workflow, run, launched=True) if run else ""
    told = f"{account(launch, run)} {readings}".rstrip()
    update_log(tx, launch, run)
    decision = approval_of(tx, launch)
    if decision and decision.state in (DecisionState.ANSWERED, DecisionState.APPLIED):
        cards.close(tx, workflow, decision, DecisionState.UNKNOWN if in_doubt else _settles_as(status), told)
    _tell_people(tx, workflow, launch, run, told, in_doubt=in_doubt)
    is_fetch = is_source(launch.name)
    # A source's failure is told by its metric's alarm, and there is no work for the agent to look into.
    if launch.conversation_id or not is_fetch:
        agent_queue.run_ended(tx, workflow, launch, run, told, on_purpose=on_purpose)
    if not (is_fetch or launches.unfinished(tx, workflow)):
        agent_queue.workflow_is_free(tx, workflow)


def correct(tx: Session, workflow: Workflow, launch: Launch, outcome: Outcome) -> None:
    """Mends the record of a launch that ended in doubt, now that word has come."""
    run, launch.reason = tx.get_one(Run, launch.run_id), outcome.error
    runs.end(tx, workflow, run, outcome, run.ended_at or clock.now(), quietly=True)
    runs.add_to_log(run, "This was reported after Pulse had stopped waiting.")
    told = f"Word came late. {account(launch, run)}"
    log.tell_daily(tx, workflow, told, quiet=not (run.error or run.warnings))
    update_log(tx, launch, run)
    decision = approval_of(tx, launch)
    if decision and decision.state is DecisionState.UNKNOWN:
        cards.close(tx, workflow, decision, _settles_as(run.status), told)


def _settles_as(status: RunStatus) -> DecisionState:
    return DecisionState.APPLIED if status is RunStatus.SUCCEEDED else DecisionState.FAILED


def account(launch: Launch, run: Run | None) -> str:
    warnings = run_warnings.in_brief(run.warnings or ()) if run else ""
    return f"The run of {launch.name} {_result(launch, run)}. {warnings}".rstrip()


def verdict(run: Run) -> str:
    """How an ended run went, in words. One with warnings is not said to have succeeded."""
    return (
        "ended with faults" if run.status is RunStatus.SUCCEEDED and run.warnings else HOW_IT_WENT[run.status]
    )


def update_log(tx: Session, launch: Launch, run: Run | None) -> None:
    """Keeps the launch's entry in the decision log true, as the run begins and when the launch ends."""
    if not launch.log_entry_id:
        return
    entry = tx.get_one(LogEntry, launch.log_entry_id)
    entry.what = f"{'Started' if run else 'Asked for'} a run of {launch.name}"
    if run is None or run.ended_at:
        entry.what += f", which {_result(launch, run)}"
    if run is None:
        # Nothing was done, so there is no effect to judge.
        entry.evaluate_at = None
    elif run.warnings:
        entry.what += f". {run.warnings[0]}"


def _result(launch: Launch, run: Run | None) -> str:
    because = f": {phrases.one_line(launch.reason, 400).rstrip('.')}" if launch.reason else ""
    return f"{verdict(run) if run else 'did not start'}{because}"


def approval_of(tx: Session, launch: Launch) -> Decision | None:
    return tx.get(Decision, launch.decision_id) if launch.decision_id else None


def withdraw_its_questions(tx: Session, workflow: Workflow, run: Run) -> None:
    """Withdraws a run's open questions, since nothing is left to collect their answers."""
    for key, decision in waits.blocking(tx, run):
        if key.run and decision.state is DecisionState.OPEN:
            withdraw_for(tx, workflow, key, decision, Withdrawal(reason="The run that asked has ended."))


def _tell_people(
    tx: Session, workflow: Workflow, launch: Launch, run: Run | None, told: str, *, in_doubt: bool
) -> None:
    answered = launch.person if launch.address else None
    if launch.address and answered:
        outbox.post(tx, Say(text=told, goal=workflow.id), Address.read(launch.address))
    if answered == workflow.on_duty:
        return
    # Nothing runs it again by itself; or the owner has a note that Pulse started what never began.
    if in_doubt or (run is None and launch.log_entry_id and not launch.person):
        log.tell_daily(tx, workflow, told)
    elif run and run.warnings:
        run_warnings.tell_owner(tx, workflow, run, f"The run of {launch.name} {verdict(run)}.", run.warnings)
