"""Finds the readings of a request that are stored already, so that a retry changes nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import bindparam, select
from sqlmodel import Session, col

from bot.lib.validation import shown
from bot.metrics.readings import entries
from bot.metrics.readings.corrections import kind_of
from bot.metrics.readings.model import REPLACEABLE, ReadingRow, Scope, successors
from bot.spec import Kind
from pulse.errors import Conflict
from storage.queries import rows
from storage.tables import Reading, ReadingState, Workflow
from storage.tables.base import as_stored
from storage.tables.readings import Restates

# From a reading of the request to the one that it repeats.
Repeats = dict[ReadingRow, ReadingRow]

_WITH_KEYS = entries.ALL.where(col(Reading.key).in_(bindparam("keys")))
_HOLDERS = select(col(Reading.workflow_id)).where(
    col(Reading.workflow_id).in_(bindparam("workflows")), col(Reading.key).in_(bindparam("keys"))
)
_WITH_IDS = entries.ALL.where(col(Reading.id).in_(bindparam("ids")))
_BACKUP_KEY = re.compile(r"backup-([0-9]{1,9})(?:-[0-9]+)?")
_AT_MOMENTS = entries.OF_METRIC.where(
    col(Reading.at).in_(bindparam("moments")),
    ~col(Reading.whole_day),
    col(Reading.state) != ReadingState.RETRACTED,
)
_UNREPLACED = (*REPLACEABLE, ReadingState.UNAVAILABLE, ReadingState.FUTURE)


def holders_of(tx: Session, workflow_ids: Sequence[int], keys: Collection[str | None]) -> set[int]:
    """Which of these workflows have a reading under one of these ids. Most ids are new."""
    given = list(filter(None, keys))
    return {id for (id,) in rows(tx, _HOLDERS, workflows=workflow_ids, keys=given)} if given else set()


def find(tx: Session, workflow: Workflow, sent: Sequence[ReadingRow], *, has_known_keys: bool) -> Repeats:
    """Finds the repeats: by id, or else by moment or date. Only an id is still known after Undo."""
    repeats = _by_key(tx, workflow, [each for each in sent if each.key], has_known_keys)
    repeats |= _by_moment(
        tx, workflow, [each for each in sent if each.timed and not (each.key or each.typed_by)]
    )
    rest = [each for each in sent if each not in repeats]
    return repeats | _by_date(tx, workflow, rest, resent={each.id for each in repeats.values()})


def backup_key(reading: Reading) -> str:
    """The id that a backup gives a reading. Its time tells it from one restored out of another store."""
    return reading.key or f"backup-{reading.id}-{reading.received_at:%Y%m%d%H%M%S}"


def _by_key(tx: Session, workflow: Workflow, sent: Sequence[ReadingRow], any_known: bool) -> Repeats:
    stored = entries.load(tx, workflow, _WITH_KEYS, keys=[each.key for each in sent]) if any_known else []
    known, repeats = {each.key: each for each in stored}, _by_backup_key(tx, workflow, sent)
    for each in [each for each in sent if each not in repeats]:
        same = known.setdefault(as_stored(each.key or ""), each)
        # A backup spells out the time, which the first request may have left to Pulse.
        if same.fingerprint != each.fingerprint and not _are_alike(same, each):
            raise Conflict(
                f"id {shown(each.key)} belongs to another reading; give this one its own.", field="id"
            )
        if same is not each:
            repeats[each] = same
    return repeats


def _by_backup_key(tx: Session, workflow: Workflow, sent: Sequence[ReadingRow]) -> Repeats:
    """Finds what a backup brings back to a store that never lost it."""
    ids = {each: int(found[1]) for each in sent if (found := _BACKUP_KEY.fullmatch(each.key or ""))}
    named = entries.load(tx, workflow, _WITH_IDS, ids=list(ids.values())) if ids else []
    stored = {each.id: each for each in named if not each.key}
    return {each: stored[id] for each, id in ids.items() if id in stored and _are_alike(stored[id], each)}


def _by_moment(tx: Session, workflow: Workflow, sent: Sequence[ReadingRow]) -> Repeats:
    """Of a request's readings for one moment, only the first restates it, so that they all count."""
    held: defaultdict[Scope, list[ReadingRow]] = defaultdict(list)
    for metric in {each.metric for each in sent}:
        moments = [each.at for each in sent if each.metric == metric]
        for each in entries.load(tx, workflow, _AT_MOMENTS, metric=metric, moments=moments):
            if each.restates is Restates.MOMENT:
                held[each.moment].clear()
            held[each.moment].append(each)
    given = defaultdict(list)
    for each in sent:
        given[each.moment].append(each)
    repeats: Repeats = {}
    for moment, new in given.items():
        if not (old := held.get(moment)):
            continue
        if Counter(map(_said, new)) <= Counter(map(_said, old)):
            alike = defaultdict(list)
            for each in old:
                alike[_said(each)].append(each)
            repeats |= {each: alike[_said(each)].pop() for each in new}
        else:
            new[0].restates = Restates.MOMENT
            # The moment stays on its day, though the goal's time zone may have changed.
            for each in new:
                each.day = old[0].day
    return repeats


def _by_date(tx: Session, workflow: Workflow, sent: Sequence[ReadingRow], resent: Collection[int]) -> Repeats:
    """A date's figure is a repeat only while it is the last word on what it would replace."""
    places = {each.place for each in sent if _known_by_date(each)}
    stored, given = entries.on_days(tx, workflow, places, _UNREPLACED), defaultdict(list)
    for each in sent:
        given[each.place].append(each)
    repeats: Repeats = {}
    for place in places:
        earlier = [each for each in stored[place] if each.id not in resent]
        repeats |= _on_one_day(earlier, given[place], kind_of(workflow, place[0]))
    return repeats


def _on_one_day(stored: Sequence[ReadingRow], sent: Sequence[ReadingRow], kind: Kind) -> Repeats:
    last = {scope: each for each in stored for scope in each.scopes}
    # A figure that its own request corrects is a repeat if the correction is.
    corrected = {each: later for each, later in successors(sent, kind).items() if _known_by_date(each)}
    repeats = {}
    for each in (each for each in sent if each not in corrected):
        same = last.get(each.claim(kind))
        if same and _known_by_date(each) and _has_no_undo(same) and _said(same) == _said(each):
            repeats[each] = same
        else:
            last |= dict.fromkeys(each.scopes, each)
    for each in reversed(sent):
        if each in corrected and corrected[each] in repeats:
            repeats[each] = repeats[corrected[each]]
    return repeats


def _known_by_date(reading: ReadingRow) -> bool:
    return reading.whole_day and not reading.key and _has_no_undo(reading)


def _has_no_undo(reading: ReadingRow) -> bool:
    """What is typed or imported is stored apart, so that its Undo takes back nobody else's figure."""
    return not (reading.typed_by or reading.import_id)


def _are_alike(one: ReadingRow, other: ReadingRow) -> bool:
    at_one_time = one.day == other.day if one.whole_day else one.at == other.at
    return one.metric == other.metric and at_one_time and _said(one) == _said(other)


def _said(reading: ReadingRow) -> tuple[object, ...]:
    too_early = reading.state is ReadingState.FUTURE
    return reading.value, reading.unavailable, reading.action, reading.labels, reading.whole_day, too_early
