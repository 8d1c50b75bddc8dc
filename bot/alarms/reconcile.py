"""Opens and closes alarms, and tells people of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, insert, update
from sqlmodel import Session, col, delete

from bot.alarms import alerts, notices, number_requests
from bot.alarms.kinds import RUN_ALARMS, UNMEASURED
from bot.alarms.ledger import is_snoozed, release
from bot.alarms.notices import JOINED_WITHIN
from bot.alarms.sentences import ending
from bot.alarms.survey import Facts, Survey, facts_of
from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.views import Alarms
from bot.workflows import log
from storage.queries import for_each
from storage.tables import Alarm, AlarmKind, DailyLine, Run
from storage.tables.runs import FailureState

# A job that keeps failing and recovering interrupts its owner this often in a day, and then stays quiet.
ANNOUNCED_A_DAY = 2
# Further alarms join the last message, unless they are about the goal's own number.
MESSAGES_A_DAY = 5
BRIEF = 36 * clock.HOUR
# The second shows the same trouble as the first, which has therefore not ended.
SUCCEEDED_BY = {
    (AlarmKind.STALE, AlarmKind.NOT_MEASURED),
    (AlarmKind.NOT_MEASURED, AlarmKind.STALE),
    (AlarmKind.UNUSUAL, AlarmKind.NOT_MEASURED),
    (AlarmKind.NO_RUN, AlarmKind.FAILING),
    (AlarmKind.UNUSUAL_RUN, AlarmKind.FAILING),
    (AlarmKind.STUCK, AlarmKind.FAILING),
}
REPLACED = "another alarm took its place"
UNANSWERED = "This has been open for {}, and nobody is on it."
AFTER_A_SNOOZE = "The snooze is over, and this is still open."
AFTER_A_PAUSE = "I am watching again, and this is still open."

_MARK = update(Run).where(col(Run.id) == bindparam("run"))
_UNTOLD = update(Alarm).where(col(Alarm.batch).in_(bindparam("batches"))).values(told=False)
_OPEN = insert(Alarm).returning(
    col(Alarm.id), col(Alarm.workflow_id), col(Alarm.batch), col(Alarm.kind), col(Alarm.subject)
)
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
    closed_at: datetime | None
    told: bool = True
    snoozed_until: datetime | None = None
    escalate_at: datetime | None = None
    batch: int | None = None

    @property
    def is_replied(self) -> bool:
        may_be = self.kind in (AlarmKind.FAILING, AlarmKind.NOT_MEASURED)
        return may_be and Facts.model_validate_json(self.facts).replied


def settle(tx: Session, surveys: Sequence[Survey]) -> Counter[int]:
    """Makes the open alarms agree with what the surveys found. Gives how much each goal has left untold."""
    openings, changed, again = [], [], []
    for survey in surveys:
        replaced = _close_the_replaced(survey)
        if survey.is_silenced:
            _hold_back(survey)
        due, new = _follow_the_open(survey), _openings(survey)
        if _renew(survey) or replaced or due or new or survey.found.keys() != survey.open.keys():
            changed.append(survey.workflow.id)
        number_requests.follow(survey)
        again += due
        openings += new
    untold = _mark_failures(tx, surveys)
    outbox.changed(tx, "alarms", *changed)
    outbox.changed(tx, "alarms", *(each.workflow_id for each in openings if not each.told), news=True)
    notices.send(tx, again)
    on_duty = {survey.workflow.id: survey.workflow.on_duty for survey in surveys}
    alerts.follow(tx, surveys, _announce(tx, openings, on_duty) if openings else {})
    alarms: list[Alarm | _Opening] = [*openings, *(each for survey in surveys for each in survey.alarms)]
    return untold + Counter(each.workflow_id for each in alarms if each.closed_at and not each.told)


def _close_the_replaced(survey: Survey) -> bool:
    """Another anomaly of the same metric is news, which an edit to an old message would hide."""
    were_open = len(survey.open)
    for key in survey.open.keys() & survey.found.keys():
        if not (new := survey.found[key].anomaly):
            continue
        old = facts_of(survey.open[key]).anomaly
        if not old or (old.shape, old.first_day) != (new.shape, new.first_day):
            alarm = survey.open.pop(key)
            alarm.dropped = alarm.dropped or REPLACED
            _close(survey, alarm)
    return len(survey.open) < were_open


def _hold_back(survey: Survey) -> None:
    """Nothing opens while a goal is paused or archived. A survey finds it again when the goal is back."""
    survey.found = {key: facts for key, facts in survey.found.items() if key in survey.open}
    survey.past, survey.failure_states = {}, {}


def _renew(survey: Survey) -> bool:
    """Suspends the open alarms, or brings them back, and renews their facts. True if that shows."""
    moved = False
    for key in survey.open.keys() & survey.found.keys():
        alarm, facts, was = survey.open[key], survey.found[key], facts_of(survey.open[key])
        # A question must be asked of the number or the run that its buttons would answer for.
        asks_anew = (facts.doubted, facts.anomaly, facts.lost_at) != (was.doubted, was.anomaly, was.lost_at)
        moved |= asks_anew or alarm.suspended != survey.is_silenced
        # Trouble that grows must show. The count of a silence is of green runs, and would redraw at each.
        moved |= facts.count > was.count and alarm.kind not in UNMEASURED
        alarm.facts, alarm.suspended = facts.model_dump_json(exclude_defaults=True), survey.is_silenced
        alarm.dropped = None
    return moved


def _mark_failures(tx: Session, surveys: Sequence[Survey]) -> Counter[int]:
    """Stores what became of runs. Gives how many of each goal's failures wait for the daily message."""
    marks, tolerated = [], Counter[int]()
    for survey in surveys:
        tolerated[survey.workflow.id] += survey.tolerated_lapses
        marks += [{"run": run_id, "failure_state": state} for run_id, state in survey.compared.items()]
        for run_id, route, was in survey.failures:
            state = survey.failure_states.get(route, was)
            tolerated[survey.workflow.id] += state is FailureState.TOLERATED
            if state is not was:
                marks.append({"run": run_id, "failure_state": state})
    for_each(tx, _MARK, marks)
    return tolerated


def _follow_the_open(survey: Survey) -> list[tuple[str, Alarms]]:
    """Closes those that have ended. Gives who must hear again of the rest."""
    still_open = []
    for key, alarm in survey.open.items():
        if key in survey.found:
            still_open.append(alarm)
        else:
            _close(survey, alarm)
    if survey.is_silenced or not still_open:
        return []
    return [*_reminders(survey, still_open), *_escalations(survey, still_open)]


def _close(survey: Survey, alarm: Alarm) -> None:
    alarm.closed_at = clock.now()
    alarm.dropped = alarm.dropped or _why_dropped(survey, alarm)
    facts = facts_of(alarm)
    is_doubt = alarm.kind is AlarmKind.UNUSUAL and facts.doubted is not None
    # The daily message tells an untold alarm whole, and has its own line for a doubt that has passed.
    if alarm.told and not alarm.dropped and not is_doubt:
        # One odd day that passed by itself is not worth a second message. Its alarm now says that it is over.
        was_brief = facts.anomaly is not None and alarm.closed_at - alarm.opened_at < BRIEF
        quiet = was_brief or _owner_ended(survey, alarm)
        log.tell_daily(survey.tx, survey.workflow, ending(alarm), quiet=quiet, topic=_topic(alarm))


def _topic(alarm: Alarm | _Opening) -> str:
    """Of the daily line that it has ended."""
    return f"{alarm.kind}:{alarm.subject}"


def _why_dropped(survey: Survey, alarm: Alarm) -> str | None:
    """An alarm can stop being found though its cause has not ended."""
    if any((alarm.kind, kind) in SUCCEEDED_BY and subject == alarm.subject for kind, subject in survey.found):
        return REPLACED
    if alarm.kind in (AlarmKind.FAILING, AlarmKind.STUCK) and alarm.subject not in survey.routes:
        return "its run turned out to be of another route"
    latest = survey.metrics.get(alarm.subject)
    if alarm.kind is AlarmKind.BREACH and not (latest and latest.counted):
        return "its readings were taken back"
    return None


def _owner_ended(survey: Survey, alarm: Alarm) -> bool:
    """By typing the number in, which is no news to them."""
    latest = survey.metrics.get(alarm.subject) if alarm.kind in UNMEASURED else None
    return bool(latest and latest.counted and latest.counted.typed_by == survey.workflow.on_duty)


def _reminders(survey: Survey, alarms: Sequence[Alarm]) -> list[tuple[str, Alarms]]:
    """When a snooze or a pause ends, an alarm that is still open is sent as if it were new."""
    leads = {}
    for alarm in alarms:
        if survey.passed(alarm.snoozed_until) or (alarm.suspended and not is_snoozed(alarm)):
            leads[alarm.batch or alarm.id] = AFTER_A_PAUSE if alarm.suspended else AFTER_A_SNOOZE
            alarm.snoozed_until, alarm.told = None, True
            release(survey.workflow, alarm)
    goal, reader = survey.workflow.id, survey.workflow.on_duty
    return [(reader, Alarms(goal=goal, batch=batch, lead=lead)) for batch, lead in leads.items()]


def _escalations(survey: Survey, alarms: Sequence[Alarm]) -> list[tuple[str, Alarms]]:
    untouched = {alarm.batch for alarm in alarms if survey.passed(alarm.escalate_at)}
    for alarm in alarms:
        if alarm.batch in untouched:
            alarm.escalate_at = None
    return [
        (collaborator, Alarms(goal=survey.workflow.id, batch=batch, lead=_unanswered(survey)))
        for batch in filter(None, untouched)
        for collaborator in survey.spec.collaborators
        if collaborator != survey.workflow.on_duty
    ]


def _unanswered(survey: Survey) -> str:
    return UNANSWERED.format(phrases.span(survey.spec.escalate_after))


def _openings(survey: Survey) -> list[_Opening]:
    new = {key: facts for key, facts in survey.found.items() if key not in survey.open}
    past = {key: facts.model_copy(update={"past": True}) for key, facts in survey.past.items()}
    openings: list[_Opening] = []
    for (kind, subject), facts in (new | past).items():
        stated, now = facts.model_dump_json(exclude_defaults=True), clock.now()
        opening = _Opening(survey.workflow.id, kind, subject, stated, now, now if facts.past else None)
        _place(survey, opening, has_message=any(each.batch is None for each in openings))
        survey.passed(opening.snoozed_until or opening.escalate_at)
        openings.append(opening)
    return openings


def _place(survey: Survey, opening: _Opening, *, has_message: bool) -> None:
    """Finds the message that it joins, if any. With `has_message`, another is about to get a new one."""
    now, earlier = opening.opened_at, survey.alarms[::-1]
    spells = [each for each in earlier if (each.kind, each.subject) == (opening.kind, opening.subject)]
    # One that a reply told of has no message to join.
    sent = [each for each in earlier if not facts_of(each).replied]
    announced = [each for each in spells if not facts_of(each).replied]
    just_sent = {each.id for each in sent if each.opened_at > now - JOINED_WITHIN}
    together = [each for each in earlier if not each.closed_at and each.batch in just_sent]
    # A doubt that turns out to be a broken source goes on in the same message.
    doubt = survey.open.get((AlarmKind.UNUSUAL, opening.subject))
    if doubt and doubt.closed_at and opening.kind is AlarmKind.NOT_MEASURED:
        together.append(doubt)
    if spells and is_snoozed(spells[0]) and not spells[0].dropped:
        opening.snoozed_until = spells[0].snoozed_until
    else:
        opening.escalate_at = now + survey.spec.escalate_after
    repeated = sum(each.opened_at > now - clock.DAY for each in announced) >= ANNOUNCED_A_DAY
    shares_with = spells if opening.snoozed_until else announced if repeated else together
    sent_today = [each for each in sent if each.batch == each.id and each.opened_at > now - clock.DAY]
    is_about_the_goal = opening.kind not in RUN_ALARMS and opening.subject == survey.spec.primary
    if len(sent_today) >= MESSAGES_A_DAY and not (is_about_the_goal or has_message):
        shares_with = shares_with or sent_today
    opening.batch = shares_with[0].batch if shares_with else None
    opening.told = not shares_with
    # That it had ended is no longer news.
    if spells:
        its_lines = col(DailyLine.workflow_id) == opening.workflow_id
        survey.tx.exec(delete(DailyLine).where(its_lines, col(DailyLine.topic) == _topic(opening)))


def _announce(
    tx: Session, openings: Sequence[_Opening], on_duty: dict[int, str]
) -> dict[int, dict[int, _Opening]]:
    """Alarms that share a message share the id of the first of them. Gives each goal's, by their ids."""
    tx.flush()
    firsts: dict[int, int] = {}
    joins = []
    stored = sorted(tx.connection().execute(_OPEN, [vars(each) for each in openings]))
    opened: dict[int, dict[int, _Opening]] = defaultdict(dict)
    by_key = {(each.workflow_id, each.kind, each.subject): each for each in openings}
    for id, workflow_id, batch, kind, subject in stored:
        opened[workflow_id][id] = by_key[workflow_id, kind, subject]
        if batch is None and firsts.setdefault(workflow_id, id) != id:
            joins.append({"alarm": id, "first": firsts[workflow_id]})
    tx.connection().execute(_LEAD, {"alarms": list(firsts.values())})
    for_each(tx, _JOIN, joins)
    unheard = {each.workflow_id for each in openings if each.batch is None and not each.is_replied}
    news = [
        (on_duty[goal], Alarms(goal=goal, batch=batch)) for goal, batch in firsts.items() if goal in unheard
    ]
    if unnoticed := notices.send(tx, news):
        tx.connection().execute(_UNTOLD, {"batches": list(unnoticed)})
        for opening in openings:
            opening.told &= firsts.get(opening.workflow_id) not in unnoticed
    return opened
