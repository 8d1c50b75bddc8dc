"""Starts and ends of runs that arrive late, twice, out of order or from a wrong clock."""

from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule, run_state_machine_as_test
from sqlmodel import select

from bot.actions.refresh import up_to_date
from bot.alarms.ledger import open_alarms
from bot.lib import clock
from bot.runs import runs
from bot.workflows.queries import spec_of
from storage.tables import Concern, Route, Run
from tests.properties.kit import OnAStore, seeded

ids = st.sampled_from("abcde")
routes = st.sampled_from([None, "nightly"])
minutes_off = st.sampled_from([None, -90, -1, 600])


def moment(minutes):
    return None if minutes is None else clock.now() + timedelta(minutes=minutes)


class Runs(OnAStore):
    def __init__(self, database, frozen, alarms_seen):
        super().__init__(database, frozen)
        self.goal.spec = (
            spec_of(self.goal).model_copy(update={"fail_after": 1}).model_dump_json(by_alias=True)
        )
        self.alarms_seen, self.routes, self.ends = alarms_seen, {}, {}

    def every(self):
        return self.tx.exec(select(Run).order_by(Run.id)).all()

    def is_overtaken(self, run):
        """It has gone on for an hour, and a later run of its route has ended."""
        later = [
            each for each in self.every() if each.route == run.route and each.started_at > run.started_at
        ]
        return any(each.ended_at for each in later) and clock.now() - run.started_at >= clock.HOUR

    @rule(id=ids, route=routes, off=minutes_off)
    def start(self, id, route, off):
        assert self.takes(
            runs.record, runs.RunReport(id=id, status="started", route=route, started_at=moment(off))
        )
        if id not in self.routes or id in self.ends:
            self.routes[id] = self.routes.get(id) or route or ""

    @rule(
        id=ids, route=routes, off=minutes_off, status=st.sampled_from(["failed", "succeeded", "interrupted"])
    )
    def end(self, id, route, off, status):
        told = {"status": status, "route": route, "ended_at": moment(off), "concerns": ["It was slow."]}
        assert self.takes(runs.record, runs.RunReport(id=id, **told))
        if id not in self.ends:
            self.ends[id] = status, moment(min(off or 0, 0))
            self.routes[id] = self.routes.get(id) or route or ""
        elif self.ends[id][0] == "succeeded" != status:
            self.ends[id] = status, max(self.ends[id][1], moment(min(off or 0, 0)))
            self.routes[id] = self.routes[id] or route or ""

    @rule(hours=st.sampled_from([1, 12]))
    def time_passes(self, hours):
        self.frozen.tick(timedelta(hours=hours))

    @invariant()
    def each_id_is_one_run_whose_first_end_stands_unless_a_failure_follows_a_success(self):
        assert [(run.key, run.route) for run in self.every()] == list(self.routes.items())
        for run in self.every():
            may_be = [("started", None), *[("interrupted", None)] * self.is_overtaken(run)]
            assert (run.status, run.ended_at) in ([self.ends[run.key]] if run.key in self.ends else may_be)
            assert run.started_at <= (run.ended_at or clock.now()) <= clock.now()

    @invariant()
    def what_follows_an_end_follows_it_once(self):
        assert sum(self.tx.exec(select(Concern.count))) == len(self.ends)

    @invariant()
    def the_routes_expected_are_those_that_ran(self):
        assert set(self.tx.exec(select(Route.name))) == set(self.routes.values())

    @invariant()
    def alarms_agree_with_the_runs(self):
        alarms = {(each.kind, each.subject) for each in open_alarms(self.tx, up_to_date(self.tx, self.goal))}
        self.alarms_seen |= {kind for kind, _ in alarms}
        for route in ("", "nightly"):
            ids = [id for id, on in self.routes.items() if on == route]
            ends = [self.ends[id] for id in ids if id in self.ends]
            unended = [run for run in self.every() if run.route == route and not run.ended_at]
            killed = [(run.status, run.started_at) for run in unended if run.status == "interrupted"]
            outcomes = sorted(ends + killed, key=lambda end: end[1])
            failing = bool(outcomes) and outcomes[-1][0] != "succeeded"
            assert (("failing", route) in alarms) == failing
            assert ("stuck", route) not in alarms or len(ends) < len(ids)


async def test_a_run_ends_once_whatever_order_its_reports_come_in(world, store):
    alarms_seen = set()
    run_state_machine_as_test(
        lambda: Runs(store, world._frozen, alarms_seen),
        settings=settings(seeded, max_examples=25, stateful_step_count=15),
    )
    assert {"failing", "stuck"} <= alarms_seen
