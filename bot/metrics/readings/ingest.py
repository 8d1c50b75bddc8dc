"""Takes readings in, each once, and takes them back. `model` says what they come to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator
from sqlmodel import Session, col, select, update

from bot.lib import clock, phrases
from bot.metrics.readings import (
    bad_readings,
    batch_dedupe,
    corrections,
    day_sums,
    doubts,
    entries,
    labels,
    receipts,
    reruns,
)
from bot.metrics.readings.labels import GivenLabels
from bot.metrics.readings.model import REPLACEABLE, ReadingRow
from bot.metrics.readings.receipts import Tally
from bot.spec import Kind
from bot.spec.bodies import WHOLE_WORDS, Amount, Body, Key, MomentOrDay, Remark, cleaned
from bot.workflows import log
from bot.workflows.queries import look_again, metric_named
from pulse.errors import Conflict, NotFound, Refusal
from pulse.labels import MOST_KEYS, MOST_SETS
from storage.queries import first
from storage.tables import Reading, ReadingState, Workflow

MOST_AT_ONCE = 5_000
LONGEST_ACTION = 2_000
# It can be tomorrow where the source is. Further ahead than that is a mistake.
FURTHEST_AHEAD = 26 * clock.HOUR
STANDING = (*REPLACEABLE, ReadingState.UNAVAILABLE, ReadingState.FUTURE)


class ReadingReport(Body):
    metric: str = Field(max_length=200, description="the metric's name")
    value: Amount | None = None
    unavailable: Remark | None = Field(default=None, description="why it could not be measured")
    at: MomentOrDay | None = Field(default=None, description="when it was measured; by default, now")
    id: Key | None = Field(default=None, description="makes a repeat of this request change nothing")
    # It is masked as it is stored.
    action: Annotated[str, Field(max_length=LONGEST_ACTION), WHOLE_WORDS] | None = Field(
        default=None, description="the action that it is attributed to"
    )
    run: Key | None = Field(default=None, description="the id of the run that measured it")
    labels: GivenLabels = Field(
        default=None,
        description=f'the part of the metric, such as {{"channel": "reddit"}}; up to {MOST_KEYS} keys',
    )

    @model_validator(mode="after")
    def _measured_or_not(self) -> Self:
        if (self.value is None) == (self.unavailable is None):
            raise ValueError(
                "A reading has either a value, or unavailable with the reason; give one of them."
            )
        return self


@dataclass(frozen=True)
class Recorded:
    reading: Reading


class Request(NamedTuple):
    """A workflow's readings that are stored whole or not at all."""

    workflow: Workflow
    # As they were reported, or as rows that are ready to store.
    sent: Sequence[ReadingReport | ReadingRow]
    # The step that measured them, where that is known.
    step: str | None = None


class _Accepted(NamedTuple):
    workflow: Workflow
    new: list[ReadingRow]
    by_metric: dict[str, list[ReadingRow]]
    repeated: list[ReadingRow]


def record_all(
    tx: Session, workflow: Workflow, sent: Sequence[ReadingReport | ReadingRow], step: str | None = None
) -> Tally:
    """Stores one request, or refuses it."""
    [outcome] = store(tx, [Request(workflow, sent, step)])
    if isinstance(outcome, Refusal):
        raise outcome
    return outcome


def record(tx: Session, workflow: Workflow, report: ReadingReport, typed_by: str) -> Recorded:
    """Stores what a person typed. It is always a new reading, with an Undo of its own."""
    record_all(tx, workflow, [_draft(workflow, report, typed_by)])
    newest = select(Reading).where(Reading.workflow_id == workflow.id).order_by(col(Reading.id).desc())
    return Recorded(tx.exec(newest.limit(1)).one())


def store(tx: Session, requests: Sequence[Request]) -> list[Tally | Refusal]:
    """Stores readings, whichever way they came in. A request that is refused changes nothing."""
    # A request is judged by what came before it, so each round takes one from each workflow.
    rounds, taken = defaultdict[int, dict[int, Request]](dict), Counter[int]()
    for place, request in enumerate(requests):
        rounds[taken[request.workflow.id]][place] = request
        taken[request.workflow.id] += 1
    outcomes: dict[int, Tally | Refusal] = {}
    for its in rounds.values():
        outcomes |= _store_round(tx, its)
    return [outcomes[place] for place in range(len(requests))]


def _store_round(tx: Session, requests: dict[int, Request]) -> dict[int, Tally | Refusal]:
    keys = {
        each.id if isinstance(each, ReadingReport) else each.key
        for it in requests.values()
        for each in it.sent
    }
    with_known_keys = batch_dedupe.holders_of(tx, [each.workflow.id for each in requests.values()], keys)
    accepted, outcomes = dict[int, _Accepted](), dict[int, Tally | Refusal]()
    for place, request in requests.items():
        try:
            accepted[place] = _accept(tx, request, has_known_keys=request.workflow.id in with_known_keys)
        except Refusal as refusal:
            outcomes[place] = refusal
    entries.add(tx, [(each.workflow, each.new) for each in accepted.values()])
    in_doubt = doubts.in_doubt(
        tx, [(it.workflow.id, name) for it in accepted.values() for name in it.by_metric]
    )
    return outcomes | {place: _settle(tx, each, in_doubt) for place, each in accepted.items()}


def _accept(tx: Session, request: Request, *, has_known_keys: bool) -> _Accepted:
    """Finds which readings are new, and the state of each. Whatever can refuse comes before any change."""
    workflow = request.workflow
    sent = [
        _draft(workflow, each, None) if isinstance(each, ReadingReport) else each for each in request.sent
    ]
    repeated = batch_dedupe.find(tx, workflow, sent, has_known_keys=has_known_keys)
    # Oldest day first, so that `retract` takes the newest, whatever order an export has.
    new = sorted((each for each in sent if each not in repeated), key=lambda each: each.day)
    by_metric = defaultdict(list)
    for each in new:
        by_metric[each.metric].append(each)
    for metric, its in by_metric.items():
        _require_few_sets(tx, workflow, metric, its)
    _refresh(tx, workflow, [same for each, same in repeated.items() if each.whole_day and not each.key])
    for metric, its in by_metric.items():
        if corrections.kind_of(workflow, metric) is Kind.COUNT:
            amounts = [each for each in its if not (each.whole_day or each.restates)]
            reruns.hold_back(tx, workflow, amounts, request.step)
        doubts.doubt(tx, workflow, metric, _unlabelled(its))
        bad_readings.mark_readings(workflow, metric, its)
    return _Accepted(workflow, new, by_metric, list(repeated.values()))


def _settle(tx: Session, stored: _Accepted, in_doubt: Collection[tuple[int, str]]) -> Tally:
    """Brings earlier readings into line with the new ones."""
    workflow = stored.workflow
    claimed = {each.place for each in stored.new if each.whole_day or each.restates}
    days = corrections.after_arrival(tx, workflow, claimed)
    for metric, its in stored.by_metric.items():
        bad_readings.mark_days(tx, workflow, metric, its)
        if (workflow.id, metric) in in_doubt and corrections.kind_of(workflow, metric) is not Kind.COUNT:
            doubts.dismiss_overtaken(tx, workflow, metric, _unlabelled(its))
    return receipts.tally(workflow, stored.new, stored.repeated, days)


def _unlabelled(readings: Sequence[ReadingRow]) -> list[ReadingRow]:
    """One label's reading says nothing of another's, so those are judged only as days."""
    return [each for each in readings if not each.labels]


def _require_few_sets(tx: Session, workflow: Workflow, metric: str, new: Sequence[ReadingRow]) -> None:
    """Refuses a label set that is one too many for its day. A file is held to the limit as it is read."""
    given = defaultdict(set)
    for each in new:
        if each.labels and not each.import_id:
            given[each.day].add(each.labels)
    sums = day_sums.as_read(tx, workflow, metric, min(given), max(given)) if given else {}
    for day, sets in given.items():
        known = set(filter(None, sums[day].by_labels())) if day in sums else set()
        if sets - known and len(sets | known) > MOST_SETS:
            raise Refusal(
                f"{metric} would have over {MOST_SETS} different sets of labels on {day}; keep ids and "
                "times out of labels, and group rare values under one, such as other.",
                field="labels",
            )


def _refresh(tx: Session, workflow: Workflow, resent: Sequence[ReadingRow]) -> None:
    """Today's figure, sent again unchanged, still shows that it is being measured."""
    if ids := [each.id for each in resent if each.day == clock.today(workflow.timezone)]:
        tx.exec(update(Reading).where(col(Reading.id).in_(ids)).values(received_at=clock.now()))
        look_again(tx, workflow)


def _draft(workflow: Workflow, report: ReadingReport, typed_by: str | None) -> ReadingRow:
    when = report.at or clock.now()
    at = when if isinstance(when, datetime) else clock.start_of(when, workflow.timezone)
    state = ReadingState.COUNTED if report.unavailable is None else ReadingState.UNAVAILABLE
    action = report.action and cleaned(report.action)
    label_set = labels.stored(workflow, report.labels) if report.labels else None
    return ReadingRow(
        key=report.id,
        fingerprint=_fingerprint(report, action, label_set) if report.id else None,
        metric=metric_named(workflow, report.metric)[0],
        value=report.value,
        unavailable=report.unavailable,
        state=ReadingState.FUTURE if at > clock.now() + FURTHEST_AHEAD else state,
        at=at,
        day=clock.day_of(at, workflow.timezone),
        whole_day=not isinstance(when, datetime),
        timed=isinstance(report.at, datetime),
        run=report.run,
        action=report.action and labels.told_apart(workflow, report.action, action or "", LONGEST_ACTION),
        labels=label_set,
        typed_by=typed_by,
    )


def _fingerprint(report: ReadingReport, action: str | None, label_set: str | None) -> str:
    """Of what is stored, so of no secret. With no labels, it is what versions without them stored."""
    masked = report.model_copy(update={"action": action, "labels": labels.decoded(label_set)})
    return masked.fingerprint("run") if label_set else masked.fingerprint("run", "labels")


def last_given(tx: Session, workflow: Workflow, metric: str | None) -> Reading:
    """What `retract` means: the reading that arrived last."""
    query = select(Reading).where(Reading.workflow_id == workflow.id, col(Reading.state).in_(STANDING))
    if metric:
        query = query.where(Reading.metric == metric_named(workflow, metric)[0])
    if not (reading := first(tx, query.order_by(col(Reading.id).desc()))):
        raise NotFound(f"{workflow.name} has no reading to retract.")
    if reading.import_id is None:
        return reading
    # A file's days arrive together, in whatever order they are stored.
    return (
        first(tx, query.where(Reading.import_id == reading.import_id).order_by(col(Reading.day).desc()))
        or reading
    )


def retract(tx: Session, workflow: Workflow, reading: Reading, person: str) -> None:
    """Takes a reading back, though a later one may have replaced it. Its day is as if it had never come."""
    if reading.state is ReadingState.RETRACTED:
        raise Conflict("That reading is already retracted, so nothing was changed.")
    retracted = entries.load(tx, workflow, entries.ALL.where(col(Reading.id) == reading.id))
    corrections.restate(tx, workflow, retracted, ReadingState.RETRACTED)
    value = "could not measure" if reading.value is None else phrases.amount(reading.value)
    what = labels.named(reading.metric, reading.labels)
    log.record(tx, workflow, f"Retracted a reading of {what}: {value}", person=person)
