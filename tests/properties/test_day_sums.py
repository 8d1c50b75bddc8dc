"""However a busy goal's readings are added, corrected and taken back, its days add up as its readings do."""

from datetime import timedelta
from statistics import fmean

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule, run_state_machine_as_test
from sqlmodel import select

from bot.actions.refresh import up_to_date
from bot.imports import imports
from bot.lib import clock
from bot.metrics import anomaly_answers
from bot.metrics.readings import day_sums, ingest, time_series
from bot.metrics.readings.ingest import ReadingReport
from bot.spec import Kind
from storage.tables import AnomalyAnswer, Reading, ReadingState
from tests.history.kit import read
from tests.properties.kit import OnAStore, seeded
from tests.world import ANA, START

STEP = timedelta(minutes=20)
FIGURES = {Kind.LEVEL: lambda values: values[-1], Kind.COUNT: sum, Kind.RATE: fmean}


def report(value, at):
    return ReadingReport(metric="subscribers", value=value, at=at)


class Sums(OnAStore):
    def __init__(self, database, frozen, states_summed):
        super().__init__(database, frozen)
        self.states_summed = states_summed

    def every(self):
        columns = Reading.id, Reading.day, Reading.at, Reading.value, Reading.state
        return self.tx.exec(select(*columns).order_by(Reading.at, Reading.id)).all()

    @initialize(ahead=st.booleans())
    def a_busy_goal(self, ahead):
        earlier = [report(500 + ago, START - ago * STEP) for ago in range(day_sums.MOST_UNSUMMED + 20)]
        ingest.record_all(self.tx, self.goal, earlier + [report(700, START + clock.HOUR)] * ahead)
        up_to_date(self.tx, self.goal)

    @rule(value=st.sampled_from([0, 510, 620]), steps=st.sampled_from([-200, -73, -1, 0, 1, 6]))
    def add_or_correct(self, value, steps):
        assert self.takes(ingest.record_all, [report(value, START + steps * STEP)])

    @rule(hours=st.integers(1, 9))
    def add_many(self, hours):
        first = clock.now() - timedelta(hours=hours, seconds=7)
        many = [
            report(600 + each, first + each * timedelta(seconds=5)) for each in range(day_sums.MOST_UNSUMMED)
        ]
        assert self.takes(ingest.record_all, many)

    @rule(place=st.sampled_from([0, 100, -3, -2, -1]))
    def retract(self, place):
        self.takes(ingest.retract, self.tx.get(Reading, self.every()[place].id), ANA)

    @rule()
    def vouch(self):
        self.takes(anomaly_answers.answer, "subscribers", AnomalyAnswer.REAL, ANA)

    @rule(value=st.sampled_from([800, 900]))
    def import_a_day(self, value):
        assert self.takes(imports.store_at_once, "a.csv", read(f"Date,Subscribers\n2026-12-01,{value}\n"))

    @rule()
    def undo_the_import(self):
        self.takes(lambda tx, goal: imports.undo(tx, goal, imports.latest(tx, goal), ANA))

    @rule(hours=st.sampled_from([0, 2]))
    def pulse_looks(self, hours):
        self.frozen.tick(timedelta(hours=hours))
        up_to_date(self.tx, self.goal)

    @invariant()
    def the_days_agree_with_the_readings(self):
        every, by_day = self.every(), {}
        self.states_summed |= {each.state for each in every if each.id <= self.goal.summed_up_to}
        for each in every:
            if each.state is ReadingState.COUNTED and each.at <= clock.now() + clock.SKEW:
                by_day.setdefault(each.day, []).append(each.value)
        for kind, figure in FIGURES.items():
            days = time_series.daily(self.tx, self.goal, "subscribers", kind, START.date() - 99 * clock.DAY)
            assert dict(days) == pytest.approx({day: figure(values) for day, values in by_day.items()})
        standing = sum(each.state is not ReadingState.REPLACED for each in every)
        assert day_sums.listed(self.tx, self.goal, "subscribers") == standing


def test_the_days_sums_follow_every_change(world, store):
    states_summed = set()
    briefly = settings(seeded, max_examples=25, stateful_step_count=15)
    run_state_machine_as_test(lambda: Sums(store, world._frozen, states_summed), settings=briefly)
    assert states_summed >= {ReadingState.COUNTED, ReadingState.REPLACED, ReadingState.RETRACTED}
