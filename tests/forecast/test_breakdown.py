"""How often the breakdown by label names the right value, and how often it blames one for nothing."""

from datetime import date, timedelta
from math import exp
from random import Random

import pytest

from bot.metrics import usual_ranges
from bot.metrics.breakdown import Change, breakdowns

DAYS = [date(2027, 1, 4) + timedelta(days=each) for each in range(63)]
EQUAL, UNEQUAL = [100] * 20, [round(50 * 1.17**each) for each in range(20)]
TRIALS = 100


def gaussian(noise):
    return lambda random, mean: round(mean * random.gauss(1, noise))


def poisson(random, mean):
    if mean > 150:
        return round(random.gauss(mean, mean**0.5))
    events, product, least, uniform = 0, 1, exp(-mean), random.random
    while (product := product * (1 - uniform())) >= least:
        events += 1
    return events


def flat(_label, _day):
    return 1


def weekly(_label, day):
    return 0.6 if day.weekday() > 4 else 1


def own_rhythms(label, day):
    return (0.5 if label % 2 else 1.3) if day.weekday() > 4 else 1


CASES = {
    "5%": (gaussian(0.05), EQUAL, flat),
    "10%": (gaussian(0.1), EQUAL, flat),
    "15%": (gaussian(0.15), EQUAL, flat),
    "Poisson": (poisson, EQUAL, flat),
    "10%, unequal": (gaussian(0.1), UNEQUAL, flat),
    "Poisson, unequal": (poisson, UNEQUAL, flat),
    "10%, weekly": (gaussian(0.1), EQUAL, weekly),
    "10%, own rhythms": (gaussian(0.1), EQUAL, own_rhythms),
}


def named(history, day, figures):
    """The value that `why` gives first."""
    by_labels = {each: history[each] for each in history if each < day} | {day: figures}
    totals = {each: sum(parts.values()) for each, parts in by_labels.items()}
    *before, _ = totals.items()
    usual = usual_ranges.following(before, [day], "count")[day]
    way = usual_ranges.way(totals[day], usual)
    [found] = breakdowns(by_labels, Change("count", totals, list(totals)[:-1], {day: usual.middle}, way))
    return next((each.value for each in found.parts if each.is_clear or not way), None)


@pytest.mark.parametrize("case", CASES)
def test_a_label_cut_by_half_is_named_first_and_a_fall_of_all_blames_none(case):
    draw, sizes, rhythm = CASES[case]
    right = blameless = 0
    for seed in range(TRIALS):
        random, day, cut = Random(seed), DAYS[56 + seed % 7], seed % 20

        def figures(day, scale, random=random):
            means = (size * rhythm(label, day) * scale(label) for label, size in enumerate(sizes))
            return {f'{{"channel":"{label}"}}': draw(random, mean) for label, mean in enumerate(means)}

        history = {each: figures(each, lambda _: 1) for each in DAYS}
        right += named(history, day, figures(day, lambda label, cut=cut: 0.5 if label == cut else 1)) == str(
            cut
        )
        blameless += named(history, day, figures(day, lambda _: 0.6)) is None
    print(f"{case}: named first {right}, none blamed {blameless}")
    assert right >= 95
    assert blameless >= 99
