"""Opens and closes alarms, and tells people of each once."""

from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import Session, col, delete, or_, select

from bot import clock, log, outbox, phrases
from bot.alarms.running import RUN_ALARMS
from bot.alarms.survey import Survey
from bot.alarms.wording import ending
from bot.errors import Conflict
from bot.goals.lookup import look_again, spec_of
from bot.shows import Alarms
from storage.queries import insert
from storage.tables import Alarm, AlarmKind, Note, Route, Workflow

JOINED_WITHIN = 5 * clock.MINUTE
# A job that keeps failing and recovering interrupts its owner this often in a day, and then stays quiet.
ANNOUNCED_A_DAY = 2
# Further alarms join the last message, unless they are about the goal's own number.
MESSAGES_A_DAY = 5


def open_alarms(tx: Session, workflow: Workflow) -> Sequence[Alarm]:
    query = select(Alarm).where(Alarm.workflow_id == workflow.id, col(Alarm.closed_at).is_(None))
    return tx.exec(query.order_by(col(Alarm.id))).all()


def in_batch(tx: Session, batch: int) -> Sequence[Alarm]:
    """Of an alarm that came back, its latest spell."""
    alarms = tx.exec(select(Alarm).where(Alarm.batch == batch).order_by(col(Alarm.id)))
    return list({(alarm.kind, alarm.subject): alarm for alarm in alarms}.values())


def is_snoozed(alarm: Alarm) -> bool:
    return alarm.snoozed_until is not None and alarm.snoozed_until > clock.now()


def settle(survey: Survey) -> None:
    """Makes the open alarms agree with what the survey found."""
    tx, workflow = survey.tx, survey.workflow
    for key, alarm in survey.open.items():
        if key in survey.found:
            alarm.facts = survey.found[key].model_dump_json()
        else:
            _close(survey, alarm)
    for (kind, subject), facts in survey.found.items():
        if (kind, subject) not in survey.open:
            alarm = Alarm(
                workflow_id=workflow.id,
                kind=kind,
                subject=subject,
                facts=facts.model_dump_json(),
                opened_at=clock.now(),
            )
            _announce(tx, workflow, insert(tx, alarm))
    still_open = open_alarms(tx, workflow)
    workflow.open_alarms = len(still_open)
    for alarm in still_open:
        if survey.passed(alarm.snoozed_until):
            alarm.snoozed_until = None
            outbox.changed(tx, "alarms", workflow.id)
    _escalate(survey, still_open)


def snooze(tx: Session, workflow: Workflow, length: timedelta, person: str, batch: int | None = None) -> None:
    alarms = [alarm for alarm in open_alarms(tx, workflow) if batch in (None, alarm.batch)]
    if not alarms:
        raise Conflict(f"{workflow.name} has no open alarm to snooze.")
    for alarm in alarms:
        alarm.snoozed_until, alarm.escalate_at = clock.now() + length, None
    log.record(
        tx,
        workflow,
        f"Snoozed {phrases.counted(len(alarms), 'alarm')} for {phrases.span(length)}",
        person=person,
    )
    outbox.changed(tx, "alarms", workflow.id)
    look_again(tx, workflow)


def forget_route(tx: Session, workflow: Workflow, route: str, person: str) -> None:
    """For a route that ran once, or has been retired. It is expected again if it runs again."""
    if not tx.exec(
        delete(Route).where(col(Route.workflow_id) == workflow.id, col(Route.name) == route)
    ).rowcount:
        raise Conflict("That route is already no longer expected.")
    log.record(tx, workflow, f"Stopped expecting runs of {route or 'the unnamed route'}", person=person)
    for alarm in open_alarms(tx, workflow):
        if alarm.subject == route and alarm.kind in RUN_ALARMS:
            alarm.dropped = "it is no longer expected"
    look_again(tx, workflow)


def _close(survey: Survey, alarm: Alarm) -> None:
    workflow = survey.workflow
    alarm.closed_at = clock.now()
    succeeded_by = {(AlarmKind.STALE, AlarmKind.NOT_MEASURED), (AlarmKind.NOT_MEASURED, AlarmKind.STALE)}
    if workflow.paused_at or workflow.archived_at:
        alarm.dropped = f"the goal was {'paused' if workflow.paused_at else 'archived'}"
    elif any(
        (alarm.kind, kind) in succeeded_by and subject == alarm.subject for kind, subject in survey.found
    ):
        alarm.dropped = "another alarm took its place"
    if not alarm.dropped:
        log.note(survey.tx, workflow, ending(alarm))
    outbox.changed(survey.tx, "alarms", workflow.id)


def _announce(tx: Session, workflow: Workflow, alarm: Alarm) -> None:
    now = clock.now()
    lately = or_(col(Alarm.closed_at).is_(None), col(Alarm.closed_at) > now - clock.DAY)
    others = select(Alarm).where(Alarm.workflow_id == workflow.id, Alarm.id != alarm.id, lately)
    earlier = tx.exec(others.order_by(col(Alarm.id).desc())).all()
    spells = [each for each in earlier if (each.kind, each.subject) == (alarm.kind, alarm.subject)]
    just_sent = {each.id for each in earlier if each.opened_at > now - JOINED_WITHIN}
    together = [each for each in earlier if not each.closed_at and each.batch in just_sent]
    if spells and is_snoozed(spells[0]) and not spells[0].dropped:
        alarm.snoozed_until = spells[0].snoozed_until
    else:
        alarm.escalate_at = now + clock.DAY
    repeated = sum(each.opened_at > now - clock.DAY for each in spells) >= ANNOUNCED_A_DAY
    shares_with = spells if repeated or alarm.snoozed_until else together
    sent_today = [each for each in earlier if each.batch == each.id and each.opened_at > now - clock.DAY]
    is_about_the_goal = alarm.kind not in RUN_ALARMS and alarm.subject == spec_of(workflow).primary
    if len(sent_today) >= MESSAGES_A_DAY and not is_about_the_goal:
        shares_with = shares_with or sent_today
    alarm.batch = shares_with[0].batch if shares_with else alarm.id
    # That it had ended is no longer news.
    endings = {ending(each) for each in spells}
    tx.exec(delete(Note).where(col(Note.workflow_id) == workflow.id, col(Note.text).in_(endings)))
    outbox.changed(tx, "alarms", workflow.id)
    if not shares_with:
        outbox.tell(tx, workflow.owner, Alarms(goal=workflow.id, batch=alarm.id))


def _escalate(survey: Survey, alarms: Sequence[Alarm]) -> None:
    untouched = {alarm.batch for alarm in alarms if survey.passed(alarm.escalate_at)}
    for alarm in alarms:
        if alarm.batch in untouched:
            alarm.escalate_at = None
    for batch in filter(None, untouched):
        show = Alarms(
            goal=survey.workflow.id, batch=batch, lead="This has been open for a day with no answer."
        )
        for collaborator in spec_of(survey.workflow).collaborators:
            outbox.tell(survey.tx, collaborator, show)
