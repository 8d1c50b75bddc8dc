"""Imported days among live ones: nothing counts twice, and old history alarms nobody."""

from datetime import timedelta

from tests.facts import Mentions
from tests.history.kit import counted, drop, export, imported
from tests.world import BEN

SIGNUPS = {"subscribers": {"kind": "count"}}


async def test_importing_twice_adds_nothing(world):
    letter = await world.goal(metrics=SIGNUPS)
    one, other = await drop(world, export([5, 7])), await drop(world, export([5, 7]))
    await world.click(one, "Import")
    await world.click(other, "Import")
    again = await drop(world, export([5, 7]))
    assert (again.shown.startswith("Nothing new"), again.buttons) == (True, ["Cancel"])
    assert await counted(letter) == [5, 7]


async def test_a_count_takes_the_place_of_the_days_live_sum(world):
    letter = await world.goal(metrics=SIGNUPS)
    await letter.report(2)
    await letter.report(3)
    preview = await drop(world, export([4, 6]))
    assert preview.shown == Mentions("1 day new", "1 day", "different figure")
    await world.click(preview, "Import")
    await letter.report(1)
    assert (await letter.status())["value"] == 11
    assert (await imported(world, export([4, 6]))).shown == Mentions("1 day", "different figure")
    assert (await letter.status())["value"] == 10


async def test_a_file_gives_the_whole_day_whatever_its_amounts_were_attributed_to(world):
    letter = await world.goal(metrics=SIGNUPS)
    await letter.report(2, action="ads")
    receipt = await imported(world, export([6]))
    assert await counted(letter) == [6]
    await world.click(receipt, "Undo")
    assert await counted(letter) == [2]


async def test_an_import_offers_the_owner_to_count_from_its_first_day(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "count", "target": 500, "by": "2027-03-31"}})
    receipt = await imported(world, export([10] * 20, ending_ago=1))
    assert receipt.shown == Mentions("adds up from", "4 January 2027")
    await world.click(receipt, "Count from 15 December 2026")
    assert ((await letter.status())["value"], receipt.buttons) == (200, ["Undo"])
    assert "200 subscribers" in receipt.shown


async def test_a_collaborator_is_told_who_can_move_the_date(world):
    await world.goal(metrics={"subscribers": {"kind": "count", "target": 500, "by": "2027-03-31"}})
    receipt = await drop(world, export([10] * 20), user=BEN)
    await world.click(receipt, "Import", user=BEN)
    assert ("@Ana can move" in receipt.shown, receipt.buttons) == (True, ["Undo"])


async def test_a_long_history_replaces_old_live_days_too(world):
    letter = await world.goal(metrics=SIGNUPS)
    await letter.report(50, at=world.now - timedelta(days=290))
    await imported(world, export([1] * 300))
    assert await counted(letter) == [1] * 300


async def test_a_rate_that_the_workflow_measured_gives_way_to_the_days_figure(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "rate"}})
    await letter.report(30)
    receipt = await imported(world, export([10, 20]))
    assert receipt.shown == Mentions("1 day", "different figure")
    assert await counted(letter) == [10, 20]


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


async def test_a_retracted_day_can_be_imported_again(world):
    letter = await world.goal()
    await imported(world, export([100, 199]))
    await world.say("retract")
    assert await counted(letter) == [100]
    assert (await imported(world, export([100, 199]))).shown == Mentions("1 day new", "1 day already")
    assert await counted(letter) == [100, 199]


async def test_a_day_on_which_the_source_broke_is_set_aside(world):
    letter = await world.goal()
    receipt = await imported(world, export([6400, 6410, 6420, 0, 6440]))
    assert "aside 1 day" in receipt.shown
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
