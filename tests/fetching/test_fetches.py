"""A source in a running Pulse: when it is fetched, what is stored, and what its owner hears."""

from datetime import timedelta

import pytest
from aiohttp import web

from tests.facts import Mentions
from tests.goals.kit import DAY, around, at, until
from tests.world import BEN, START

YESTERDAY = START.date() - DAY


async def fetching(world, site, content, *, kind="level", settings=None, **source):
    metric = {"kind": kind, "source": {"json": site.serve(content)} | source}
    return await world.goal(metrics={"subscribers": metric}, **settings or {})


def days(values, last=YESTERDAY):
    return [{"day": str(last - ago * DAY), "total": each} for ago, each in enumerate(reversed(values))]


async def stored(goal):
    readings = (await goal.get("/v1/readings"))["readings"]
    return [each["value"] for each in reversed(readings) if each["state"] == "counted"]


async def test_it_is_fetched_when_applied_and_then_before_each_check(world, site):
    goal = await fetching(world, site, {"data": {"active": 6490}}, path="data.active")
    assert await stored(goal) == [6490]
    site.serve({"data": {"active": 6502}})
    await until(world, at(world, 5, 8, 29))
    assert len(site.requests) == 1
    await until(world, at(world, 5, 8, 30))
    assert await stored(goal) == [6490, 6502]
    [listed] = await world.say("jobs substack")
    assert listed.shown == Mentions("Source of subscribers", "working", "06 Jan 2027, 08:30", "\n✓✓")
    assert (await goal.get("/v1/runs?route=source:subscribers"))["total"] == 2


async def test_every_sets_its_pace_and_a_pause_stops_it(world, site):
    await fetching(world, site, 7, every="15m")
    await world.wait(hours=1, step=timedelta(minutes=15))
    assert len(site.requests) == 5
    await world.say("pause substack")
    await world.wait(hours=1)
    assert len(site.requests) == 5


async def test_the_first_fetch_brings_the_history_a_repeat_adds_nothing_and_a_change_corrects(world, site):
    goal = await fetching(world, site, days([5, 8, 6]), kind="count")
    await world.say("run substack subscribers")
    assert (len(site.requests), (await goal.get("/v1/readings"))["total"]) == (2, 3)
    site.serve(days([4, 7, 6]))
    await world.say("run substack subscribers")
    assert await stored(goal) == [4, 7, 6]


async def test_a_renamed_label_is_not_counted_beside_any_figure_of_its_old_name(world, site):
    goal = await fetching(world, site, [{"day": str(YESTERDAY), "channel": "ad", "total": 5}], kind="count")
    for channel, total in (("ad", 6), ("ads", 7)):
        site.serve([{"day": str(YESTERDAY), "channel": channel, "total": total}])
        await world.say("run substack subscribers")
    assert await stored(goal) == [7]


async def test_a_counts_one_value_is_the_days_total_and_not_more_on_top(world, site):
    goal = await fetching(world, site, 10, kind="count")
    site.serve(14)
    await world.say("run substack subscribers")
    assert await stored(goal) == [14]


async def test_the_first_day_of_a_moving_period_keeps_its_whole_figure(world, site):
    goal = await fetching(world, site, days([60, 100, 104]), kind="count")
    site.serve(days([62, 104, 98], YESTERDAY + DAY))
    await until(world, at(world, 5))
    assert await stored(goal) == [60, 100, 104, 98]


@pytest.mark.parametrize("recovers", [True, False])
async def test_today_so_far_is_no_drop_until_it_has_been_fetched_whole(world, site, recovers):
    await world.wait(hours=4)
    goal = await fetching(world, site, days([*around(100), 55], START.date()), kind="count")
    await world.wait_until(at(world, 5, 8, 29))
    assert await goal.alarms() == []
    site.serve(days([*around(100), 101 if recovers else 55, 30], START.date() + DAY))
    await until(world, at(world, 5, 8, 30))
    assert await goal.alarms() == ([] if recovers else ["unusual"])


async def test_a_failure_is_told_once_with_its_reason_and_never_stored_as_zero(world, site):
    goal = await fetching(world, site, 6490)
    site.serve("down", status=503)
    await until(world, at(world, 5, 9, 1))
    [alarm] = world.news()
    assert alarm.shown == Mentions("could not measure subscribers", "503", "\n", "run substack subscribers")
    assert (await goal.alarms(), await stored(goal)) == (["not_measured"], [6490])
    site.serve(6510)
    await world.say("run substack subscribers")
    assert (await goal.alarms(), await stored(goal)) == ([], [6490, 6510])


async def test_a_supporting_metrics_source_alarms_too(world, site):
    metrics = {"subscribers": {}, "opens": {"source": {"json": f"{site.url}/login"}}}
    goal = await world.goal(metrics=metrics)
    assert await goal.alarms() == ["not_measured"]
    assert world.news()[0].shown == Mentions("could not measure opens", "login page")


async def test_a_sheet_that_nobody_fills_in_goes_stale_though_each_fetch_succeeds(world, site):
    goal = await fetching(world, site, days([6470, 6480, 6490]))
    await world.wait(days=4, step=DAY)
    assert await goal.alarms() == ["stale"]


async def test_a_mended_source_is_fetched_at_once_and_a_removed_one_no_more(world, site):
    goal = await fetching(world, site, {"active": 6490}, path="actve")
    assert await goal.alarms() == ["not_measured"]
    goal = await fetching(world, site, {"active": 6490}, path="active")
    assert (await goal.alarms(), await stored(goal)) == ([], [6490])
    await world.goal()
    await world.wait(days=1)
    assert len(site.requests) == 2


async def test_a_collaborators_run_passes_the_gate(world, site):
    await fetching(world, site, 6490, settings={"autonomy": {"run": "ask"}})
    await world.say("run substack subscribers", user=BEN)
    assert len(site.requests) == 1
    card = world.dms()[-1]
    assert "Fetch subscribers from its source now?" in card.shown
    await world.click(card, "Accept")
    assert len(site.requests) == 2


async def test_a_fetch_that_a_stop_cuts_off_is_made_again(world, site):
    world.patient = False
    goal = await world.goal(metrics={"subscribers": {"source": {"json": f"{site.url}/hangs"}}})
    await world.stop()
    site.serve(6490, "/hangs")
    world.patient = True
    await world.start()
    assert (await stored(goal), await goal.alarms()) == ([6490], [])


async def test_a_secret_in_its_header_is_stored_nowhere(world, site, monkeypatch):
    monkeypatch.setenv("STATS_KEY", key := "Bearer wq7Zt29xLm40aaB")
    await fetching(
        world, site, {"total": f"Bad key {key}"}, path="total", headers={"Authorization": "${STATS_KEY}"}
    )
    assert site.requests[0].headers["Authorization"] == key
    assert "Bad key" in world.news()[0].shown
    assert key[7:] not in world.stored()


async def figure(world):
    return (await world.command("status substack")).shown


async def test_a_labelled_source_replaces_what_was_reported_for_its_days_before_or_since(world, site):
    goal = await world.goal(metrics={"subscribers": {"kind": "count"}})
    await goal.report(150, at=str(YESTERDAY))
    rows = [{"day": str(YESTERDAY), "channel": name, "total": n} for name, n in (("ads", 100), ("mail", 50))]
    goal = await fetching(world, site, rows, kind="count")
    assert sorted(await stored(goal)) == [50, 100]
    await goal.report(7, at=f"{YESTERDAY}T12:00:00Z")
    await world.say("run substack subscribers")
    assert sorted(await stored(goal)) == [50, 100]


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("hours", [1, 24])
async def test_a_part_of_a_level_that_is_gone_no_longer_counts(world, site, dated, hours):
    def pods(*names):
        day = {"day": str(world.now.date())} if dated else {}
        return [day | {"pod": name, "total": 75} for name in names]

    await fetching(world, site, pods("a", "b"))
    await world.wait(hours=hours)
    site.serve(pods("b", "c"))
    for _ in range(2):
        await world.say("run substack subscribers")
        assert "150 subscribers" in await figure(world)


async def test_a_harmless_edit_keeps_the_first_day_of_a_moving_period(world, site):
    await fetching(world, site, days([60, 100, 104]), kind="count")
    site.serve(moved := days([62, 104, 98], YESTERDAY + DAY))
    await until(world, at(world, 5))
    goal = await fetching(world, site, moved, kind="count", headers={"Accept": "application/json"})
    assert await stored(goal) == [60, 100, 104, 98]


async def test_a_corrected_source_takes_back_the_mistaken_ones_figures(world, site):
    reply = {"total": 600, "days": days([100, 200, 300])}
    await fetching(world, site, reply, kind="count", path="total")
    goal = await fetching(world, site, reply, kind="count", path="days")
    assert await stored(goal) == [100, 200, 300]


async def test_an_earlier_sources_older_days_stay_and_the_owner_is_told(world, site):
    await fetching(world, site, days([10, 11, 12, 13]), kind="count")
    goal = await fetching(world, site, {"new": days([14, 15])}, kind="count", path="new")
    assert await stored(goal) == [10, 11, 14, 15]
    await until(world, at(world, 5, 9, 1))
    assert world.news()[-1].shown == Mentions("source of subscribers has changed", "still count")


async def test_a_count_with_no_date_is_fetched_again_as_its_day_ends(world, site):
    goal = await fetching(world, site, 600, kind="count")
    site.pages["/data"] = lambda: web.json_response(world.now.hour * 60 + world.now.minute)
    for day in (4, 5):
        await until(world, at(world, day, 23, 58))
        await until(world, at(world, day + 1, 8, 30))
    assert (await stored(goal), await goal.alarms()) == ([1438, 1438, 510], [])
    await until(world, at(world, 6, 9, 0))
    assert not any("only its total" in each.shown for each in world.dms())


async def test_a_count_whose_day_ended_unfetched_is_told_once_and_can_be_corrected(world, site):
    goal = await fetching(world, site, 600, kind="count")
    site.serve(5)
    await world.restart(after=at(world, 5, 0, 30) - world.now)
    for day in (5, 6):
        await until(world, at(world, day, 8, 30))
        await until(world, at(world, day, 9, 0))
        await until(world, at(world, day, 23, 58))
    [told] = [each.shown for each in world.dms() if "only its total" in each.shown]
    assert told == Mentions("subscribers for 4 Jan", "until 10:00", "report substack")
    await goal.report(1400, at="2027-01-04")
    await world.say("run substack subscribers")
    assert await stored(goal) == [1400, 5, 5]


@pytest.mark.parametrize("error", ["#REF!", "#NAME?", "#BEZUG!"])
async def test_a_broken_formula_on_a_sheets_latest_day_is_told_at_once(world, site, error):
    def sheet(*cells):
        rows = (f"{YESTERDAY + (place - 2) * DAY},{cell}\n" for place, cell in enumerate(cells))
        return site.serve("Date,Subscribers\n" + "".join(rows))

    goal = await world.goal(metrics={"subscribers": {"source": {"csv": sheet(99, error, 101, "", error)}}})
    assert (await stored(goal), await goal.alarms()) == ([99, 101], [])
    sheet(99, 100, 101, error, "")
    told = await world.say("run substack subscribers")
    assert await goal.alarms() == ["not_measured"]
    assert any(each.shown == Mentions("Line 5", "4 January", error) for each in told)
    sheet(99, 100, 101, 102, "")
    await world.say("run substack subscribers")
    assert (await stored(goal), await goal.alarms()) == ([99, 100, 101, 102], [])


@pytest.mark.parametrize("unfilled", ["", "#N/A", "#DIV/0!"])
async def test_a_supporting_metrics_sheet_that_is_not_filled_in_goes_stale(world, site, unfilled):
    sheet = f"Date,Opens\n{YESTERDAY - DAY},100\n{YESTERDAY},101\n{START.date()},{unfilled}\n"
    sources = {"subscribers": {"json": site.serve(5, "/other")}, "opens": {"csv": site.serve(sheet)}}
    goal = await world.goal(metrics={name: {"source": each} for name, each in sources.items()})
    assert await goal.alarms() == []
    await world.wait(days=4, step=DAY)
    assert await goal.alarms() == ["stale"]
    assert any("opens" in each.shown for each in world.news())
