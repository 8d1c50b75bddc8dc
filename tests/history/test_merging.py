"""Imported days among live ones: nothing counts twice, and old history alarms nobody."""

from datetime import timedelta

from tests.history.kit import counted, drop, export, imported

SIGNUPS = {"subscribers": {"kind": "count"}}


async def test_importing_twice_adds_nothing(world):
    letter = await world.goal(metrics=SIGNUPS)
    one, other = await drop(world, export([5, 7])), await drop(world, export([5, 7]))
    await world.click(one, "Import")
    await world.click(other, "Import")
    again = await drop(world, export([5, 7]))
    assert (again.shown.startswith("Nothing new for Substack"), again.buttons) == (True, ["Cancel"])
    assert await counted(letter) == [5, 7]


async def test_a_count_takes_the_place_of_the_days_live_sum(world):
    letter = await world.goal(metrics=SIGNUPS)
    await letter.report(2)
    await letter.report(3)
    preview = await drop(world, export([4, 6]))
    assert "1 day new and 1 day in place of a different figure" in preview.shown
    await world.click(preview, "Import")
    await letter.report(1)
    assert "Import" not in (await drop(world, export([4, 6]))).buttons
    assert (await letter.status())["value"] == 11


async def test_a_long_history_replaces_old_live_days_too(world):
    letter = await world.goal(metrics=SIGNUPS)
    await letter.report(50, at=world.now - timedelta(days=290))
    await imported(world, export([1] * 300))
    assert await counted(letter) == [1] * 300


async def test_a_rate_that_the_workflow_measured_is_left_as_it_is(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "rate"}})
    await letter.report(30)
    receipt = await imported(world, export([10, 20]))
    assert "1 day left as the workflow measured it" in receipt.shown
    assert await counted(letter) == [10, 30]


async def test_a_corrected_file_replaces_the_first_and_undo_brings_that_back(world):
    letter = await world.goal()
    await imported(world, export([100, 110]))
    corrected = await imported(world, export([100, 115]))
    assert await counted(letter) == [100, 115]
    await world.click(corrected, "Undo")
    assert (await counted(letter), (await letter.status())["value"]) == ([100, 110], 110)
    await imported(world, export([100, 115]))
    assert await counted(letter) == [100, 115]


async def test_undoing_imports_out_of_order_counts_each_day_once(world):
    letter = await world.goal(metrics=SIGNUPS)
    await letter.report(2)
    first, second = await imported(world, export([5])), await imported(world, export([6]))
    await world.click(first, "Undo")
    assert await counted(letter) == [6]
    await world.click(second, "Undo")
    assert await counted(letter) == [2]


async def test_a_retracted_day_is_not_brought_back_by_the_same_file(world):
    letter = await world.goal()
    await imported(world, export([100, 999]))
    await world.say("retract")
    assert "Import" not in (await drop(world, export([100, 999]))).buttons
    assert await counted(letter) == [100]


async def test_a_day_on_which_the_source_broke_is_set_aside(world):
    letter = await world.goal()
    receipt = await imported(world, export([6400, 6410, 6420, 0, 6440]))
    assert "Set aside 1 day" in receipt.shown
    assert await counted(letter) == [6400, 6410, 6420, 6440]


async def test_old_history_raises_nothing_until_the_new_goal_itself_goes_unmeasured(world):
    limit = {"subscribers": {"direction": "down", "target": 50, "keep": True}}
    letter = await world.goal(metrics=limit, no_run_after="off")
    await imported(world, export([40, 90, 95, 30, 80, 85], ending_ago=60))
    assert (world.news(), await letter.alarms()) == ([], [])
    assert (await letter.status())["status"] == "not_measured"
    await world.wait(days=3, hours=1, step=timedelta(days=1))
    assert await letter.alarms() == ["not_measured"]


async def test_old_history_neither_ends_nor_repeats_an_open_alarm(world):
    letter = await world.goal(no_run_after="off")
    await world.wait(days=4, step=timedelta(days=1))
    world.news()
    await imported(world, export([100, 110], ending_ago=60))
    assert (world.news(), await letter.alarms()) == ([], ["not_measured"])


async def test_retract_after_an_import_takes_back_its_last_day(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "count"}})
    values = [31, 32, 0, 34, 35, 36, 37, 38, 39, 40]
    await imported(world, export(values, ending_ago=3))
    await world.say("retract")
    assert await counted(letter) == values[:-1]
