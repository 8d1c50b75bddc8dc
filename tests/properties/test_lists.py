from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import select

from bot.readings.recording import LOOKED_UP_SINGLY, ReadingReport, record, record_all
from storage.tables import Reading
from tests.properties.kit import seeded, undone
from tests.world import START

TIMES = [START + timedelta(hours=hours) for hours in (-250, -34, -10, -1, 0, 72)]
DAYS = sorted({each.date() for each in TIMES})
values = st.sampled_from([1_000, 1_100, 0, 15, -5, None])


@st.composite
def reports(draw, metric):
    value, at = draw(values), draw(st.sampled_from([*TIMES, *DAYS, None]))
    id = draw(st.sampled_from([None, f"{metric} {value} {at}"]))
    return ReadingReport(
        metric=metric, value=value, unavailable="No login" if value is None else None, at=at, id=id
    )


def moment_of(report):
    at = report.at or START
    return at if at in TIMES else START.replace(at.year, at.month, at.day, 0)


def rows(tx):
    fields = Reading.metric, Reading.key, Reading.at, Reading.value, Reading.state, Reading.whole_day
    return tx.exec(select(*fields).order_by(Reading.id)).all()


async def test_a_long_list_is_stored_as_its_readings_would_be_one_by_one(world):
    await world.goal(metrics={"subscribers": {}, "signups": {"kind": "count"}})
    database, either = world.pulse.services.database, reports("subscribers") | reports("signups")

    @settings(seeded, max_examples=25)
    @given(st.lists(either, max_size=6), st.lists(either, min_size=LOOKED_UP_SINGLY + 1, max_size=30))
    def holds(earlier, sent):
        with undone(database) as (tx, goal):
            record_all(tx, goal, earlier)
            new = sum(record(tx, goal, each).new for each in sorted(sent, key=moment_of))
            one_by_one = rows(tx)
        with undone(database) as (tx, goal):
            record_all(tx, goal, earlier)
            assert record_all(tx, goal, sent).stored == new
            assert rows(tx) == one_by_one

    world._frozen.move_to(START)
    holds()
