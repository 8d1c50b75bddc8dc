"""A simulated year of healthy, noisy goals on the live code: few messages, and yet a drop is told at once."""

import json
from collections import Counter
from contextlib import contextmanager
from datetime import date, timedelta
from math import exp
from random import Random

import pytest
from sqlmodel import SQLModel, col, create_engine, select

from bot import consequences
from bot.actions.answers import answer
from bot.actions.refresh import up_to_date
from bot.actions.workflow_edits import create
from bot.decisions import cards
from bot.decisions.models import Answer
from bot.lib import clock
from bot.messages.people import person
from bot.metrics.readings.ingest import ReadingReport, record_all
from bot.reports import daily
from bot.spec import WorkflowSpec
from storage.changes import TrackedSession
from storage.tables import Alarm, Membership, Message, Via
from tests.world import ANA, SOUL

FIRST_DAY = date(2027, 1, 4)
HISTORY = 56
OFFICE, SHOP, EVEN = (1.1, 1.15, 1.1, 1.1, 1, 0.6, 0.55), (0.9, 0.9, 0.9, 1, 1.1, 1.2, 1), (1,) * 7
COUNT, RATE, DOWN = {"kind": "count"}, {"kind": "rate"}, {"direction": "down"}


def scattered(level, noise, rhythm=EVEN, digits=0):
    return lambda dice, day, _: round(level * rhythm[day.weekday()] * dice.gauss(1, noise), digits)


def growing(start, step, noise):
    return lambda dice, _, last: round((last or start) + dice.gauss(step, noise))


def by_chance(mean):
    def events(dice, *_):
        how_many, product = 0, dice.random()
        while product > exp(-mean):
            how_many, product = how_many + 1, product * dice.random()
        return how_many

    return events


# At its mean pace, each goal has a tenth or more to spare.
GOALS = {
    "subscribers": ({"target": 12_000, "by": "2028-01-20"}, growing(5_000, 18, 9)),
    "mrr": ({"unit": "$"}, growing(90_000, 150, 250)),
    "members": ({}, scattered(2_000, 0.02)),
    "signups": (COUNT, scattered(100, 0.06, OFFICE)),
    "revenue": (COUNT | {"unit": "$", "target": 52_000, "per": "month"}, scattered(2_000, 0.12, SHOP, 2)),
    "leads": (COUNT | {"target": 200, "per": "week"}, scattered(40, 0.15, OFFICE)),
    "demos": (COUNT | {"target": 800, "by": "2027-12-31"}, by_chance(3)),
    "bugs": (COUNT | DOWN, by_chance(2)),
    "conversion": (RATE | {"unit": "%"}, scattered(3.2, 0.08, SHOP, 2)),
    "latency": (RATE | DOWN | {"unit": "ms", "target": 300, "keep": True}, scattered(200, 0.08, digits=1)),
}


class Owner:
    """Gets each day's readings at six the next morning and the check at nine. Answers cards, not alarms."""

    def __init__(self, tx, names, seed):
        self.tx, self.dice, self.today = tx, Random(seed), FIRST_DAY
        self.last, self.read_up_to = dict.fromkeys(names), 0
        with self.at(5):
            person(tx, ANA).membership = Membership.MEMBER
            self.goals = {name: self.set_goal(name) for name in names}
        self.unread()

    @contextmanager
    def at(self, hour):
        with clock.turned_to(clock.start_of(self.today, "UTC") + timedelta(hours=hour)):
            yield
            self.tx.flush()

    def set_goal(self, name):
        spec = WorkflowSpec(slug=name, owner=ANA, metrics={name: GOALS[name][0]}, no_run_after="off")
        goal = create(self.tx, spec, SOUL, None)
        record_all(self.tx, goal, [self.reading(name, ago) for ago in range(HISTORY, 0, -1)])
        return goal

    def reading(self, name, ago=1, share=1):
        day = self.today - ago * clock.DAY
        self.last[name] = GOALS[name][1](self.dice, day, self.last[name])
        return ReadingReport(metric=name, value=share * self.last[name], at=day)

    def lives_a_day(self, **shares):
        self.today += clock.DAY
        with self.at(6):
            for name, goal in self.goals.items():
                record_all(self.tx, goal, [self.reading(name, share=shares.get(name, 1))])
                up_to_date(self.tx, goal)
        with self.at(9):
            for goal in self.goals.values():
                daily.check(self.tx, goal.id)
        with self.at(10):
            for goal in self.goals.values():
                self.answer_cards(goal)
        return self.unread()

    def answer_cards(self, goal):
        given = Answer(option="Watch it with no target", by=ANA)
        for card in cards.open_decisions(self.tx, goal) if goal.open_decisions else ():
            answer(self.tx, goal, card, person(self.tx, ANA), given)

    def unread(self):
        new = select(Message).where(Message.via == Via.DM, Message.id > self.read_up_to)
        messages = self.tx.exec(new.order_by(col(Message.id))).all()
        self.read_up_to = max([self.read_up_to, *(each.id for each in messages)])
        return [json.loads(each.view) for each in messages]


@contextmanager
def owner_of(names, seed):
    engine = create_engine("sqlite://")
    SQLModel.metadata.create_all(engine)
    with TrackedSession(engine, consequences.follow) as tx:
        yield Owner(tx, names, seed)
    engine.dispose()


def heard_in(owner, days):
    return Counter(view["show"] for _ in range(days) for view in owner.lives_a_day())


def test_ten_healthy_goals_send_at_most_two_messages_a_month_and_a_drop_is_told_that_day():
    with owner_of(GOALS, seed=0) as owner:
        heard = heard_in(owner, 365)
        assert heard["weekly"] >= 36
        assert heard.total() - heard["weekly"] <= 2 * 12, heard

        told = owner.lives_a_day(signups=0.6)
        still_open = select(Alarm).where(Alarm.subject == "signups", col(Alarm.closed_at).is_(None))
        [alarm] = owner.tx.exec(still_open).all()
        assert (alarm.kind, alarm.opened_at.date()) == ("unusual", owner.today)
        assert ("alarms", alarm.workflow_id) in [(view["show"], view.get("goal")) for view in told]


@pytest.mark.parametrize("seed", range(2))
def test_four_steady_metrics_send_at_most_two_messages_beyond_the_weekly_line_in_37_days(seed):
    with owner_of(["members", "signups", "bugs", "conversion"], seed) as owner:
        heard = heard_in(owner, 37)
    assert heard["weekly"] >= 3
    assert heard.total() - heard["weekly"] <= 2, heard
