"""Opens an anomaly when a metric's finished days turn unusual, and follows it until they are back."""

from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from bot.forecast import HISTORY
from bot.lib import clock
from bot.metrics import anomalies
from bot.metrics.anomalies import Finding, Shape
from bot.metrics.anomaly_text import describe
from bot.metrics.finished_days import finished_days
from bot.metrics.jumps import rebased
from bot.metrics.readings.time_series import Series
from bot.metrics.status.freshness import fresh_for
from bot.metrics.usual import Range, Usual
from bot.spec import Direction, Kind
from bot.workflows import log
from bot.workflows.queries import spec_of
from storage.tables import Anomaly, AnomalyAnswer, Workflow

# Of days that arrive together, only so many of the last are judged.
MOST_CAUGHT_UP = 14
# A move that has lasted this long is a jump, and a real one that has lasted that long is the new normal.
JUMP_AFTER, NORMAL_AFTER = 3 * clock.DAY, 2 * clock.WEEK

_RECENT = (
    select(Anomaly)
    .where(col(Anomaly.workflow_id) == bindparam("workflow"))
    .where(~col(Anomaly.ended) | (col(Anomaly.last_day) >= bindparam("since")))
    .order_by(col(Anomaly.id))
)


def recent(tx: Session, workflow: Workflow) -> Sequence[Anomaly]:
    """A goal's open anomalies, and those that are recent enough to bear on a forecast. Oldest first."""
    since = clock.today(workflow.timezone) - HISTORY
    return tx.exec(_RECENT, params={"workflow": workflow.id, "since": since}).all()


def watch(tx: Session, workflow: Workflow) -> datetime | None:
    """Judges the days that have finished since it last looked. Gives when another will have."""
    spec, known = spec_of(workflow), recent(tx, workflow)
    for each in known:
        each.ended |= each.metric not in spec.watched_for_anomalies
    watches = [
        _Watch(tx, workflow, name, [each for each in known if each.metric == name])
        for name in spec.watched_for_anomalies
    ]
    return min(filter(None, [each.catch_up() for each in watches]), default=None)


def is_bad_news(anomaly: Anomaly, direction: Direction) -> bool:
    return anomaly.shape != Shape.FROZEN and (anomaly.value < anomaly.usual) == (direction is Direction.UP)


def jumps(known: Sequence[Anomaly], kind: Kind, direction: Direction) -> list[Anomaly]:
    """The anomalies from whose first day a forecast starts afresh. One good day is not yet such a jump."""
    return [
        each
        for each in _moves(known)
        if each.answer is AnomalyAnswer.NEW_NORMAL
        or kind is Kind.LEVEL
        or each.last_day + clock.DAY - each.first_day >= JUMP_AFTER
        or (each.answer and is_bad_news(each, direction))
    ]


def begin(
    tx: Session, workflow: Workflow, metric: str, shape: Shape, first_day: date, series: Series
) -> Anomaly | None:
    """Opens an anomaly that lasts up to the end of `series`, if there are days before it and in it."""
    before = [each for each in series if each[0] < first_day]
    if not before or len(before) == len(series):
        return None
    day, value = series[-1]
    low, usual, high = Usual(before, spec_of(workflow).metrics[metric].kind).range(day)
    anomaly = Anomaly(
        workflow_id=workflow.id,
        metric=metric,
        shape=shape,
        first_day=first_day,
        last_day=day,
        value=value,
        low=low,
        usual=usual,
        high=high,
    )
    tx.add(anomaly)
    return anomaly


def _moves(known: Sequence[Anomaly]) -> list[Anomaly]:
    """Those that took the metric to the level where it now is."""
    return [
        each
        for each in known
        if each.shape in (Shape.WORSE, Shape.TOO_ODD)
        and each.answer is not AnomalyAnswer.BROKEN
        and (not each.ended or each.answer is AnomalyAnswer.NEW_NORMAL)
    ]


class _Watch:
    """One metric's anomalies, of which at most one is open."""

    def __init__(self, tx: Session, workflow: Workflow, name: str, known: list[Anomaly]) -> None:
        self._tx, self._workflow, self._name, self._known = tx, workflow, name, known
        self._metric, self._today = spec_of(workflow).metrics[name], clock.today(workflow.timezone)

    def catch_up(self) -> datetime | None:
        workflow, name = self._workflow, self._name
        series, next_at = finished_days(self._tx, workflow, name, self._metric.kind, self._today - HISTORY)
        judged = workflow.judged_days.get(name)
        # Days that are past their freshness are history, not news.
        fresh_from = self._today - fresh_for(workflow, name) - clock.DAY
        since = date.fromisoformat(judged) + clock.DAY if judged else self._today
        new = sum(day >= since for day, _ in series[-MOST_CAUGHT_UP:])
        is_fresh = series and series[-1][0] >= fresh_from
        passed = []
        for end in range(len(series) - max(0, new - 1), len(series) + 1):
            if (anomaly := self._open) and self._is_over(anomaly, series[:end]):
                self._end(anomaly, told=anomaly not in passed)
            if is_fresh and (anomaly := self._look(series[:end])):
                passed.append(anomaly)
        if series and judged != (newest := series[-1][0].isoformat()):
            workflow.judged_days = workflow.judged_days | {name: newest}
        return next_at

    @property
    def _open(self) -> Anomaly | None:
        return next((each for each in self._known if not each.ended), None)

    def _rebased(self, series: Series, but: Anomaly | None = None) -> Series:
        return rebased(
            series, self._metric.kind, [each.first_day for each in _moves(self._known) if each is not but]
        )

    def _look(self, series: Series) -> Anomaly | None:
        """Opens an anomaly if the newest day shows one that is not known."""
        earlier, metric = self._open, self._metric
        if earlier and earlier.answer is not AnomalyAnswer.REAL:
            return None
        series, day = self._rebased(series), series[-1][0]
        known_until = max((_known_until(each) for each in self._known), default=date.min)
        finding = anomalies.unusual(series, kind=metric.kind, direction=metric.direction)
        # The way back from an anomaly is no surprise, and a good spell is told once.
        may_surprise = not (finding or earlier) and known_until < day - clock.WEEK
        if may_surprise and anomalies.is_good_surprise(series, kind=metric.kind, direction=metric.direction):
            finding = Finding(Shape.BETTER, day)
        if not finding or finding.first_day <= known_until:
            return None
        if not (anomaly := begin(self._tx, self._workflow, self._name, *finding, series)):
            return None
        self._known.append(anomaly)
        if earlier:
            earlier.answer, earlier.ended = AnomalyAnswer.NEW_NORMAL, True
        if finding.shape is Shape.BETTER:
            anomaly.ended = True
            log.tell_daily(
                self._tx,
                self._workflow,
                f"Good news: {describe(self._workflow, anomaly, in_a_sentence=True)}",
            )
        return anomaly

    def _is_over(self, anomaly: Anomaly, series: Series) -> bool:
        """Compares the days since it began with those before it, and keeps the last that is unusual."""
        series = self._rebased(series, but=anomaly)
        before = [each for each in series if each[0] < anomaly.first_day]
        since = series[len(before) :]
        if not (before and since):
            # Its readings were taken back, or were left out as broken, or its day is not yet finished.
            if anomaly.answer is AnomalyAnswer.BROKEN or (anomaly.answer and anomaly.last_day >= self._today):
                return False
            anomaly.last_day = anomaly.first_day - clock.DAY
            return True
        if since[-1] == (anomaly.last_day, anomaly.value) and anomaly.answer is not AnomalyAnswer.BROKEN:
            return False
        usual = Usual(before, self._metric.kind)
        strays = [_stray(anomaly, value, usual.range(day)) for day, value in since]
        # One day on the edge of the range does not end it, so that it does not flap.
        is_over = strays[-1] <= 1 / 2 or (
            max(strays[-2:]) <= 1 and since[-1][0] > anomaly.last_day + clock.DAY
        )
        edge = _edge(anomaly)
        unusual = [each for each, stray in zip(since, strays, strict=True) if stray > edge]
        if unusual:
            anomaly.last_day, anomaly.value = unusual[-1]
            anomaly.low, anomaly.usual, anomaly.high = usual.range(anomaly.last_day)
        elif is_over or (anomaly.last_day, anomaly.value) not in since:
            # It was corrected or left out, so these days are judged afresh if they change again.
            anomaly.last_day, is_over = anomaly.first_day - clock.DAY, True
        if anomaly.answer is AnomalyAnswer.BROKEN and not is_over:
            anomaly.answer = None
        is_real_move = anomaly.answer is AnomalyAnswer.REAL and anomaly.shape != Shape.FROZEN
        if is_real_move and not is_over and anomaly.last_day - anomaly.first_day >= NORMAL_AFTER:
            anomaly.answer = AnomalyAnswer.NEW_NORMAL
            return True
        return is_over

    def _end(self, anomaly: Anomaly, *, told: bool) -> None:
        """An alarm notes its own end. One that never opened, or was answered, leaves that to this."""
        anomaly.ended = True
        if not told:
            line = f"{describe(self._workflow, anomaly)} It is back to the usual."
        elif anomaly.answer is AnomalyAnswer.REAL and is_bad_news(anomaly, self._metric.direction):
            line = f"Readings of {self._name.replace('_', ' ')} are back to the usual."
        else:
            return
        log.tell_daily(self._tx, self._workflow, line, top=not told)


def _known_until(anomaly: Anomaly) -> date:
    """A further move is news while an anomaly is open, and a bad day is news whatever good came before."""
    if anomaly.shape == Shape.BETTER:
        return anomaly.last_day - clock.DAY
    return anomaly.last_day if anomaly.ended else anomaly.first_day


def _edge(anomaly: Anomaly) -> float:
    """The stray past which a day belongs to it. Once its days are left out, only another like them does."""
    if anomaly.answer is not AnomalyAnswer.BROKEN:
        return 1
    return max(1, _stray(anomaly, anomaly.value, Range(anomaly.low, anomaly.usual, anomaly.high)) / 2)


def _stray(anomaly: Anomaly, value: float, usual: Range) -> float:
    """How far a value lies the anomaly's way: 0 at the usual, and 1 at the edge of its range."""
    if anomaly.shape == Shape.FROZEN:
        return 2 * (value == anomaly.value)
    sign, edge = (1, usual.high) if anomaly.value > anomaly.usual else (-1, usual.low)
    width = max(abs(edge - usual.middle), abs(usual.middle) * anomalies.LEAST / 2)
    return sign * (value - usual.middle) / width if width else 2 * (sign * value > 0)
