from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.lib.cron import check_cron, longest_gap, next_occurrence, timetable
from tests.folder.kit import refusal, seeded

GREENWICH, BERLIN = ZoneInfo("UTC"), ZoneInfo("Europe/Berlin")
# Santiago's clocks change at midnight, and Lord Howe's by half an hour.
zones = st.sampled_from([GREENWICH, BERLIN, ZoneInfo("America/Santiago"), ZoneInfo("Australia/Lord_Howe")])
crons = st.tuples(
    st.sampled_from(["0", "30", "15,45", "*/30"]),
    st.sampled_from(["0", "2", "23", "1-3", "*/12"]),
    st.sampled_from(["*", "1", "13", "L"]),
    st.sampled_from(["*", "3,10"]),
    st.sampled_from(["*", "0", "1-5"]),
).map(" ".join)


def firings(cron, after, count, zone=GREENWICH):
    moment = datetime.fromisoformat(after).replace(tzinfo=UTC)
    return [moment := next_occurrence(cron, moment, zone) for _ in range(count)]


@pytest.mark.parametrize(
    ("weekdays", "days"),
    [
        ("1-5", "Mon Tue Wed Thu Fri Mon"),
        ("MON-fri", "Mon Tue Wed Thu Fri Mon"),
        ("0", "Sun Sun"),
        ("6-7", "Sat Sun Sat"),
    ],
)
def test_weekdays_are_numbered_as_in_crontab(weekdays, days):
    moments = firings(f"0 8 * * {weekdays}", "2027-01-02", len(days.split()))
    assert [f"{moment:%a}" for moment in moments] == days.split()


def test_either_the_day_of_the_month_or_the_weekday_may_match():
    assert [moment.day for moment in firings("0 9 13 * fri", "2027-01-02", 3)] == [8, 13, 15]


@pytest.mark.parametrize(
    ("cron", "after", "in_utc"),
    [
        pytest.param("0 9 * * *", "2027-03-27", ["27 08:00", "28 07:00"], id="nine stays nine"),
        pytest.param("30 2 * * *", "2027-03-27 12:00", ["28 01:00", "29 00:30"], id="skipped hour"),
        pytest.param("30 2 * * *", "2027-10-30 12:00", ["31 00:30", "01 01:30"], id="repeated hour"),
        pytest.param("30 2 * * *", "2027-10-31 01:10", ["01 01:30"], id="asked in the repeated hour"),
        pytest.param("@hourly", "2027-10-30 23:30", ["31 00:00", "31 01:00", "31 02:00"], id="hourly"),
    ],
)
def test_a_clock_change_neither_drops_nor_doubles_a_run(cron, after, in_utc):
    assert [f"{moment:%d %H:%M}" for moment in firings(cron, after, len(in_utc), BERLIN)] == in_utc


@pytest.mark.parametrize(
    ("lines", "zone", "gap"),
    [
        ((), GREENWICH, timedelta(0)),
        (("*/15 * * * *",), BERLIN, timedelta(minutes=15)),
        (("0 9-17 * * *",), GREENWICH, timedelta(hours=16)),
        (("@daily",), BERLIN, timedelta(hours=25)),
        (("0 8 * * 1-5",), GREENWICH, timedelta(days=3)),
        (("0 8 * * 1-5",), BERLIN, timedelta(days=3, hours=1)),
        (("0 8 * * 1-5", "0 8 * * 6"), GREENWICH, timedelta(days=2)),
        (("@monthly",), GREENWICH, timedelta(days=31)),
        (("0 0 31 * *",), GREENWICH, timedelta(days=61)),
        (("0 0 29 2 *",), GREENWICH, timedelta(days=1461)),
    ],
)
def test_longest_gap(lines, zone, gap):
    assert longest_gap(tuple(map(timetable, lines)), zone) == gap


def test_a_cron_that_fires_only_in_the_hour_that_spring_skips_is_still_daily():
    assert longest_gap((timetable("*/15 2 * * *"),), BERLIN) == timedelta(days=1, minutes=15)


@settings(seeded, max_examples=25)
@given(crons, zones)
def test_runs_move_forward_and_never_wait_beyond_the_longest_gap(cron, zone):
    longest = longest_gap((timetable(cron),), zone)
    for earlier, later in pairwise(firings(cron, "2027-01-01", 370, zone)):
        assert earlier < later
        # As in cron itself, a time that is written with * is not made up for when spring skips it.
        spring = later.astimezone(zone).utcoffset() > earlier.astimezone(zone).utcoffset()
        assert later - earlier <= longest or (spring and "*" in "".join(cron.split()[:2]))


def test_spacing_is_evened_out():
    assert check_cron(" 0  8\t* * 1-5 ") == "0 8 * * 1-5"


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        *[(cron, "five fields") for cron in ("", "0 8 * *", "0 0 8 * * 1", "0 8 * * * job.sh", "@reboot")],
        ("60 * * * *", "bad minute"),
        ("*/0 * * * *", "bad minute"),
        ("0 24 * * *", "bad hour"),
        ("0 0 30 2 *", "bad day-of-month"),
        ("0 8 * * 1–5", "bad day-of-week"),
        ("0 8 * * 1#2/2", "bad day-of-week"),
        ("0 0 */31 * 1#5", "never fires"),
    ],
)
def test_refuses_a_line_that_cannot_fire(cron, cause):
    assert cause in refusal(check_cron, cron)
