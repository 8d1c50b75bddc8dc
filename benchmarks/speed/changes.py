"""The detector's time for one day, and `why` on a store of its own with very many labelled readings."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path
from statistics import median

from sqlalchemy import insert, text
from sqlmodel import Session, func, select

from benchmarks.speed import stores, words
from benchmarks.speed.rig import Rig
from benchmarks.speed.stores import DAYS, MAIN, Row
from benchmarks.speed.tables import Figure, ms, usual
from bot import consequences
from bot.actions import workflow_edits
from bot.lib import clock
from bot.metrics.anomalies import unusual
from bot.metrics.readings import day_sums, labels
from bot.metrics.readings.sums import Sum
from bot.spec import Kind, MetricSpec
from bot.workflows.queries import look_again, named, spec_of
from storage.database import Database
from storage.queries import for_each
from storage.tables import DaySum, Reading, ReadingState, Workflow
from tests.world import ANA

METRIC = "signups"
LABEL_SETS = [
    labels.encoded({"channel": f"channel-{channel}", "country": f"country-{country}"})
    for channel in range(20)
    for country in range(5)
]
JUDGED = 50
_COLUMNS = "workflow_id, metric, value, state, at, day, whole_day, received_at, labels"
_COPY = text(
    "with recursive copy(n) as (select 1 union all select n + 1 from copy where n < :copies) "
    f"insert into reading ({_COLUMNS}) select {_COLUMNS} from reading cross join copy "
    "where workflow_id = :workflow and metric = :metric"
)


def judging_a_day(seed: int) -> Figure:
    noise, first = random.Random(seed), date(2017, 1, 1)
    series = [
        (first + day * clock.DAY, noise.gauss(600 if day % 7 > 4 else 1_000, 40))
        for day in range(3_650 + JUDGED)
    ]

    def seconds(days: int) -> Iterator[float]:
        for start in range(JUDGED):
            readings, began = series[start : start + days], time.perf_counter()
            unusual(readings, kind="count", direction="up")
            yield time.perf_counter() - began

    short, long = median(seconds(30)), median(seconds(3_650))
    measured = f"{ms(short)} with 30 days, {ms(long)} with ten years"
    return Figure("Judging a day", measured, "2 ms", max(short, long) < 0.002)


async def why(folder: Path, readings: int, rounds: int, seed: int) -> Figure:
    rig = Rig(stores.Size("labelled", len(stores.OWN_GOALS), DAYS), folder, seed)
    stores.fill(folder, rig.size, seed)
    each = max(2, -(-readings // (DAYS * len(LABEL_SETS))))
    database = Database(folder / ".pulse/pulse.db", consequences.follow)
    with closing(database), database.transaction() as tx:
        _add_labelled(tx, named(tx, MAIN), each, rig.noise)
    async with rig.running():
        for _ in range(rounds):
            await words.slash(rig, f"why {MAIN} {METRIC}", ANA, '"why"')
        rig.require("“channel-0”" in rig.slack.ephemerals(ANA)[-1].shown, "why named no label")
    took, stored = usual(rig, "Word: why"), each * DAYS * len(LABEL_SETS)
    return Figure(f"`why` with {stored:,} labelled readings", ms(took), "100 ms", took <= 0.1)


def _add_labelled(tx: Session, workflow: Workflow, each: int, noise: random.Random) -> None:
    """Gives each label set so many readings a day. SQLite copies them, and their sums are written beside."""
    metrics = spec_of(workflow).metrics | {METRIC: MetricSpec(kind=Kind.COUNT)}
    workflow_edits.set_metrics(tx, workflow, metrics, ANA)
    ours, today = {"workflow_id": workflow.id, "metric": METRIC}, clock.today(workflow.timezone)
    readings: list[Row] = []
    sums: list[Row] = []
    for ago in range(DAYS, 0, -1):
        day, summed = today - ago * clock.DAY, Sum(listed=each * len(LABEL_SETS))
        at = clock.start_of(day, workflow.timezone) + clock.HOUR
        when = {"at": at, "day": day, "whole_day": False, "received_at": at}
        for label_set in LABEL_SETS:
            value = 0 if ago == 1 and '"channel-0"' in label_set else round(noise.gauss(50, 4))
            readings.append(
                ours | when | {"value": value, "state": ReadingState.COUNTED, "labels": label_set}
            )
            for _ in range(each):
                summed.add(value, at, label_set)
        summed.close()
        sums.append(ours | {"day": day} | summed.as_stored())
    for_each(tx, insert(Reading), readings)
    # This adds up the goal's other metrics too.
    day_sums.catch_up(tx, workflow)
    tx.connection().execute(_COPY, {"copies": each - 1, "workflow": workflow.id, "metric": METRIC})
    tx.connection().execute(text("delete from daysum where metric = :metric"), {"metric": METRIC})
    for_each(tx, insert(DaySum), sums)
    workflow.summed_up_to = tx.exec(select(func.max(Reading.id))).one() or 0
    look_again(tx, workflow)
