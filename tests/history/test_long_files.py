"""A long file is stored a part at a time, and is all or nothing all the same."""

import asyncio
from datetime import timedelta

from bot.imports import imports
from bot.imports.merge import ROWS_AT_ONCE
from bot.workflows.queries import spec_of
from tests.facts import Mentions
from tests.history.kit import counted, drop, export, imported, read
from tests.limits.kit import in_store
from tests.storage.kit import sql

VALUES = list(range(5_000, 5_000 + 2 * ROWS_AT_ONCE + 50))


async def cut_off(world, values=VALUES, kind="level"):
    """As an operator's command that was killed after its first part."""

    def begin(tx, goal):
        offered = imports.store_at_once(tx, goal, "stats.csv", read(export(values), kind=kind))
        offered.due_at += imports.LEFT_TO_THE_SERVER_AFTER

    await in_store(world, begin)
    await world.settle()
    assert 0 < len(sql(world.store, "SELECT id FROM reading WHERE import_id IS NOT NULL")) < len(values)


async def test_a_long_file_is_stored_whole_and_undone_whole(world):
    letter = await world.goal()
    await letter.report(5_001, at=world.now - timedelta(days=len(VALUES) - 1))
    receipt = await imported(world, export(VALUES))
    assert receipt.shown == Mentions("850 days", "849 days new", "1 day", "different figure")
    assert (await counted(letter), (await letter.status())["value"]) == (VALUES, VALUES[-1])

    await world.click(receipt, "Undo")
    assert "is undone" in receipt.shown
    assert await counted(letter) == [5_001]


async def test_an_import_that_a_stop_cut_off_is_finished_at_the_next_start(world):
    letter = await world.goal()
    await cut_off(world)
    await world.restart(after=timedelta(minutes=10))
    assert (await counted(letter), (await letter.status())["value"]) == (VALUES, VALUES[-1])
    assert (await world.command("log substack")).shown.count("imported stats.csv") == 1


async def test_nobody_is_shown_a_part_of_a_file(world):
    letter = await world.goal()
    before = (await world.command("status substack")).shown
    await cut_off(world)
    asking = asyncio.create_task(counted(letter))
    assert (await world.command("status substack")).shown == before
    [refusal] = await world.click(await drop(world, export([1, 2])), "Import")
    assert "under way" in refusal.shown
    assert not asking.done()
    await world.wait(seconds=6)
    assert await asking == VALUES


async def test_a_file_whose_rest_no_longer_fits_is_taken_back(world):
    letter = await world.goal(metrics={"subscribers": {"kind": "count"}})
    await letter.report(7)
    await cut_off(world, kind="count")

    def make_it_a_level(tx, goal):
        goal.spec = spec_of(goal).model_dump_json(by_alias=True).replace('"count"', '"level"')

    await in_store(world, make_it_a_level)
    await world.wait(seconds=6)
    assert await counted(letter) == [7]
    assert sql(world.store, "SELECT state FROM import") == [("unreadable",)]


async def test_an_import_that_makes_no_progress_keeps_an_alarm_waiting_for_a_minute_at_most(world, caplog):
    letter = await world.goal()
    await cut_off(world)
    sql(world.store, "UPDATE reading SET restates = 'damaged' WHERE id = (SELECT min(id) FROM reading)")
    sql(world.store, "UPDATE import SET content = 'damaged'")
    await letter.run("failed")
    await world.wait(seconds=70, step=timedelta(seconds=10))
    [alarm] = world.news()
    assert "fail" in alarm.shown
    caplog.get_records("call").clear()
