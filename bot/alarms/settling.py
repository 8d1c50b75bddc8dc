"""Opens and closes alarms, and tells people of each once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, insert, update
from sqlmodel import Session, col, delete

from bot import clock, log, outbox
from bot.alarms.ledger import is_snoozed
from bot.alarms.running import RUN_ALARMS
from bot.alarms.survey import Survey
from bot.alarms.wording import UNMEASURED, ending
from bot.shows import Alarms
from storage.queries import for_each
from storage.tables import Alarm, AlarmKind, Note

JOINED_WITHIN = 5 * clock.MINUTE
# A job that keeps failing and recovering interrupts its owner this often in a day, and then stays quiet.
ANNOUNCED_A_DAY = 2
# Further alarms join the last message, unless they are about the goal's own number.
MESSAGES_A_DAY = 5

_OPEN = insert(Alarm).returning(col(Alarm.id), col(Alarm.workflow_id), col(Alarm.batch))
_LEAD = update(Alarm).where(col(Alarm.id).in_(bindparam("alarms"))).values(batch=Alarm.id)
_JOIN = update(Alarm).where(col(Alarm.id) == bindparam("alarm")).values(batch=bindparam("first"))


@dataclass
class _Opening:
    """An alarm's row. With no batch, it goes into a new message."""

    workflow_id: int
    kind: AlarmKind
    subject: str
    facts: str
    opened_at: datetime
    snoozed_until: datetime | None = None
    escalate_at: datetime | None = None
    batch: int | None = None


def settle(tx: Session, surveys: Sequence[Survey]) -> None:
    """Makes the open alarms agree with what the surveys found."""
    openings, changed = [], []
    for survey in surveys:
        woke = _follow_the_open(survey)
        openings += _openings(survey)
        if woke or survey.found.keys() != survey.open.keys():
            changed.append(survey.workflow.id)
    outbox.all_changed(tx, "alarms", changed)
    if openings:
        _announce(tx, openings, {survey.workflow.id: survey.workflow.owner for survey in surveys})


def _follow_the_open(survey: Survey) -> bool:
    """True if a snooze has run out."""
    still_open = []
    for key, alarm in survey.open.items():
        if key in survey.found:
            alarm.facts = survey.found[key].model_dump_json(exclude_defaults=True)
            still_open.append(alarm)
        else:
            _close(survey, alarm)
    _escalate(survey, still_open)
    woken = [alarm for alarm in still_open if survey.passed(alarm.snoozed_until)]
    for alarm in woken:
        alarm.snoozed_until = None
    return bool(woken)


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
        log.note(survey.tx, workflow, ending(alarm), quiet=_owner_ended(survey, alarm))


def _owner_ended(survey: Survey, alarm: Alarm) -> bool:
    """By typing the number in, which is no news to them."""
    latest = survey.metrics.get(alarm.subject) if alarm.kind in UNMEASURED else None
    return bool(latest and latest.counted and latest.counted.typed_by == survey.workflow.owner)


def _escalate(survey: Survey, alarms: Sequence[Alarm]) -> None:
    untouched = {alarm.batch for alarm in alarms if survey.passed(alarm.escalate_at)}
    for alarm in alarms:
        if alarm.batch in untouched:
            alarm.escalate_at = None
    for batch in filter(None, untouched):
        show = Alarms(
            goal=survey.workflow.id, batch=batch, lead="This has been open for a day with no answer."
        )
        for collaborator in survey.spec.collaborators:
            outbox.tell(survey.tx, collaborator, show)


def _openings(survey: Survey) -> list[_Opening]:
    openings: list[_Opening] = []
    for (kind, subject), facts in survey.found.items():
        if (kind, subject) not in survey.open:
            stated = facts.model_dump_json(exclude_defaults=True)
            opening = _Opening(survey.workflow.id, kind, subject, stated, clock.now())
            _place(survey, opening, has_message=any(each.batch is None for each in openings))
            survey.passed(opening.snoozed_until or opening.escalate_at)
            openings.append(opening)
    return openings


def _place(survey: Survey, opening: _Opening, *, has_message: bool) -> None:
    """Finds the message that it joins, if any. With `has_message`, another is about to get a new one."""
    now, earlier = opening.opened_at, survey.alarms[::-1]
    spells = [each for each in earlier if (each.kind, each.subject) == (opening.kind, opening.subject)]
    just_sent = {each.id for each in earlier if each.opened_at > now - JOINED_WITHIN}
    together = [each for each in earlier if not each.closed_at and each.batch in just_sent]
    if spells and is_snoozed(spells[0]) and not spells[0].dropped:
        opening.snoozed_until = spells[0].snoozed_until
    else:
        opening.escalate_at = now + clock.DAY
    repeated = sum(each.opened_at > now - clock.DAY for each in spells) >= ANNOUNCED_A_DAY
    shares_with = spells if repeated or opening.snoozed_until else together
    sent_today = [each for each in earlier if each.batch == each.id and each.opened_at > now - clock.DAY]
    is_about_the_goal = opening.kind not in RUN_ALARMS and opening.subject == survey.spec.primary
    if len(sent_today) >= MESSAGES_A_DAY and not (is_about_the_goal or has_message):
        shares_with = shares_with or sent_today
    opening.batch = shares_with[0].batch if shares_with else None
    # That it had ended is no longer news.
    if endings := {ending(each) for each in spells}:
        its_notes = col(Note.workflow_id) == opening.workflow_id
        survey.tx.exec(delete(Note).where(its_notes, col(Note.text).in_(endings)))


def _announce(tx: Session, openings: Sequence[_Opening], owners: dict[int, str]) -> None:
    """Alarms that share a message share the id of the first of them."""
    tx.flush()
    firsts: dict[int, int] = {}
    joins = []
    for id, workflow_id, batch in sorted(tx.connection().execute(_OPEN, [vars(each) for each in openings])):
        if batch is None and firsts.setdefault(workflow_id, id) != id:
            joins.append({"alarm": id, "first": firsts[workflow_id]})
    tx.connection().execute(_LEAD, {"alarms": list(firsts.values())})
    for_each(tx, _JOIN, joins)
    outbox.tell_all(tx, [(owners[goal], Alarms(goal=goal, batch=batch)) for goal, batch in firsts.items()])
