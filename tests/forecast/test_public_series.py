"""Four weeks ahead on real metrics, with what really happened as the target."""

import csv
from datetime import date, timedelta
from statistics import fmean

from bot.forecast import figure, outlook

DAY, AHEAD = timedelta(days=1), timedelta(days=28)


def outlooks_on_the_outcome(path):
    _, kind, _ = path.stem.split(".")
    with path.open(newline="") as file:
        readings = [(date.fromisoformat(row["date"]), float(row["value"])) for row in csv.DictReader(file)]
    places = {day: place for place, (day, _) in enumerate(readings)}
    for today, _ in readings[30::9]:
        if today + AHEAD in places:
            dates = {"start": today + DAY, "by": today + AHEAD, "today": today}
            outcome = figure(readings[: places[today + AHEAD] + 1], kind, today + DAY)
            yield outlook(readings, kind=kind, direction="up", target=outcome, **dates)


def test_what_happens_is_neither_often_a_surprise_nor_never_one(data):
    chances = [[each.chance for each in outlooks_on_the_outcome(path)] for path in data.glob("series/*.csv")]
    assert len(chances) >= 5
    surprising = fmean(fmean(not 0.1 < chance < 0.9 for chance in series) for series in chances)
    central = fmean(fmean(0.25 < chance < 0.75 for chance in series) for series in chances)
    assert 0.02 < surprising < 0.2
    assert 0.45 < central < 0.8
