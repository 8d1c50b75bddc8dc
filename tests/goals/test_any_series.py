"""Whatever the readings, the target and the date, there is a status and a sentence."""

import random
import re
from datetime import timedelta

import pytest

from bot.actions.refresh import up_to_date
from bot.actions.workflow_edits import create
from bot.lib import phrases
from bot.metrics.readings.ingest import ReadingReport, record_all
from bot.metrics.status.assessment import assessment_of
from bot.metrics.status.sentence import sentence
from bot.spec import WorkflowSpec
from bot.workflows.queries import owned_by
from tests.goals.kit import DAY
from tests.world import ANA, SOUL

SCALES = (1e-300, 1e-6, 1, 1, 50, 50, 7500, 1e15)
ZONES = ("UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Australia/Lord_Howe", "America/Santiago")


def any_metric(dice, today, scale):
    metric = {"kind": dice.choice(["level", "count", "rate"]), "direction": dice.choice(["up", "down"])}
    target = {"target": f"{dice.choice([0, -1, 1, dice.random()]) * scale:.6e}".replace("e+", "e")}
    by = today + dice.choice([-400, -1, 0, 1, 30, 40_000]) * DAY
    shapes = [
        {},
        target | {"keep": True},
        target | {"by": by},
        target | {"by": by, "from": by - dice.choice([1, 20, 500]) * DAY},
        target | {"kind": "count", "per": dice.choice(["week", "month", "quarter"])},
    ]
    return metric | dice.choice(shapes) | dice.choice([{}, {"fresh_for": "900d"}])


def any_readings(dice, now, scale):
    gap, length = dice.choice([0.1, 1, 1, 7, 200]) * DAY, dice.choice([1, 2, 3, 4, 12])
    shape = dice.choice(
        [lambda _: 0, lambda _: 1, lambda n: n / 12, lambda n: 1 - n / 12, lambda _: dice.uniform(-1, 1)]
    )
    end = now + dice.choice([0, 0, 0, 0.5, -2, -30]) * DAY
    for place in range(length):
        moment = end - (length - 1 - place) * gap
        said = {"value": shape(place) * scale} if dice.random() < 0.95 else {"unavailable": "No answer."}
        yield {"metric": "subscribers", "at": dice.choice([moment, moment.date()])} | said


@pytest.mark.parametrize("seed", range(2))
async def test_any_series_gives_a_status_and_a_sentence(world, seed):
    dice = random.Random(seed)
    await world.wait(hours=dice.randrange(24 * 800), step=800 * DAY)

    def make(tx):
        for place in range(60):
            scale = dice.choice(SCALES)
            metrics = {"subscribers": any_metric(dice, world.now.date(), scale)}
            settings = {"metrics": metrics, "timezone": dice.choice(ZONES), "no_run_after": "off"}
            goal = create(tx, WorkflowSpec(slug=f"goal-{place}", owner=ANA, **settings), SOUL, None)
            record_all(tx, goal, [ReadingReport(**each) for each in any_readings(dice, world.now, scale)])

    def judge(tx):
        return [(sentence(up_to_date(tx, goal)), assessment_of(goal)) for goal in owned_by(tx, ANA)]

    await world.pulse.services.database.write(make)
    for days in (0, dice.choice([1, 8, 35])):
        await world.wait(days=days, step=35 * DAY)
        judged = await world.pulse.services.database.write(judge)
        assert len(judged) == 60
        for said, assessment in judged:
            assert re.fullmatch(r"Goal \d+ is [a-z ]+: .{9,250}\.", said)
            assert not re.search(r"\b(nan|inf|None)\b", said)
            assert assessment.chance is None or 0 <= assessment.chance <= 1


@pytest.mark.parametrize(
    ("value", "unit", "written"),
    [
        (6490, "subscribers", "6,490 subscribers"),
        (1, "open issues", "1 open issue"),
        (1, "replies", "1 replies"),
        (1, "ms", "1 ms"),
        (12.5, "$", "$12.50"),
        (-40, "€", "-€40"),
        (4.25, "%", "4.25%"),
        (-0.0, "", "0"),
        (0.1 + 0.2, "", "0.3"),
        (1e-300, "", "1e-300"),
    ],
)
def test_an_amount_is_written_as_a_person_would(value, unit, written):
    assert phrases.amount(value, unit) == written


@pytest.mark.parametrize(
    ("hours", "written"),
    [(0, "0 seconds"), (1, "1 hour"), (1.5, "90 minutes"), (47, "47 hours"), (71, "2 days")],
)
def test_a_length_of_time_is_rounded_down(hours, written):
    assert phrases.span(timedelta(hours=hours)) == written
