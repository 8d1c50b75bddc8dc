"""`pulse backup` and `pulse restore`."""

import asyncio
import shutil
import stat
from datetime import timedelta

import pytest

from pulse.errors import Refusal
from storage import copy_file
from storage.copy_rows import lasting_tables
from tests.agent.kit import RISING, newsletter, ran
from tests.agent.loop.kit import mid_turn, shown
from tests.model.scripts import call
from tests.storage.filling import fill
from tests.storage.kit import contents, sql
from tests.storage.release import as_written
from tests.work.kit import begin, collaborators_card, finish, with_steps
from tests.world import ANA


async def go_back(world, pulse, after=timedelta(minutes=5)):
    """Gives what the operator is told."""
    await world.stop()
    world._frozen.tick(after)
    told = await pulse("restore", "backup", "--force")
    world.patient = True
    await world.start()
    return told


async def test_every_row_moves_from_sqlite_to_postgres_and_back(postgres, stopped_world, pulse):
    world = stopped_world
    world.database_url = None
    await world.start()
    letter = await fill(world)
    original = as_written(world.store)
    assert all(original[table.name] for table in lasting_tables())

    for url in (postgres.empty_database(), None):
        await pulse("backup", "backup", "--force")
        shutil.rmtree(world.home / "store")
        world.database_url = url
        assert (await pulse("restore", "backup")).startswith("Restored 2 goals and 23 readings to ")
        moved = as_written(world.store)
        moved["lastseen"] = [sign for sign in moved["lastseen"] if sign["name"] != "restored"]
        assert moved == original

    await world.start()
    assert (await letter.get("/v1/readings?metric=subscribers"))["total"] == len(RISING) + 1


async def test_a_backup_is_one_private_file_of_one_moment_while_reports_arrive(world, pulse):
    letter = await world.goal()
    backing_up = asyncio.create_task(pulse("backup", "backup"))
    while not backing_up.done():
        await letter.ask(id=f"asked-{len(world.dms())}", blocks="publishing")
    await backing_up
    [file] = [each for each in world.home.iterdir() if each.name not in ("store", "substack")]
    assert (file.name, stat.S_IMODE(file.stat().st_mode)) == ("backup", 0o600)
    held = contents(file)
    assert held["workflow"][0]["open_decisions"] == len(held["decision"]) == len(held["decisionkey"])


@pytest.mark.parametrize(
    ("file", "says"),
    [
        ("substack/soul.md", "exists; choose another name, or overwrite it with --force"),
        ("substack", "is not a plain file"),
        ("store/pulse.db", "is the store itself"),
        ("store/pulse.db-wal", "is the store itself"),
        ("nowhere/backup", "cannot be written .No such file or directory.; choose another place"),
    ],
)
async def test_a_backup_overwrites_nothing(world, pulse, file, says):
    letter = await world.goal()
    with pytest.raises(Refusal, match=says):
        await pulse("backup", file)
    assert "Objective" in (letter.folder / "soul.md").read_text()


@pytest.mark.sqlite
async def test_a_wrong_data_folder_gives_no_empty_backup(stopped_world, pulse):
    shutil.rmtree(stopped_world.home / "store")
    with pytest.raises(Refusal, match="holds no store to back up; check PULSE_HOME"):
        await pulse("backup", "backup")


async def test_an_empty_store_does_not_replace_a_backup(world, pulse):
    (world.home / "backup").write_text("Last night's")
    with pytest.raises(Refusal, match="holds no goals to back up; check PULSE_HOME"):
        await pulse("backup", "backup", "--force")
    assert (world.home / "backup").read_text() == "Last night's"


async def test_a_restore_waits_for_the_server_to_stop_and_replaces_goals_only_if_forced(world, pulse):
    letter = await world.goal()
    await pulse("backup", "backup")
    await letter.report(6490)
    with pytest.raises(Refusal, match="is serving"):
        await pulse("restore", "backup", "--force")
    await world.stop()
    with pytest.raises(Refusal, match="already holds 1 goal and 1 reading; to replace it whole, add --force"):
        await pulse("restore", "backup")
    assert "6490" in world.stored()
    assert (await go_back(world, pulse)).startswith("Restored 1 goal and 0 readings")
    assert (await letter.status())["value"] is None


async def test_a_file_that_is_no_whole_backup_of_this_pulse_changes_nothing(world, pulse):
    await world.goal()
    await world.stop()
    await pulse("backup", "newer")
    whole, before = (world.home / "newer").read_bytes(), world.stored()
    for name, content in {"empty": b"", "text": b"Dear diary", "cut": whole[: len(whole) // 2]}.items():
        (world.home / name).write_bytes(content)
    sql(world.home / "foreign", "CREATE TABLE recipe (name TEXT)")
    sql(world.home / "newer", "UPDATE alembic_version SET version_num = '9999'")
    refusals = dict.fromkeys(("empty", "text", "cut", "foreign"), "is not a whole backup of Pulse")
    for name, says in (refusals | {"newer": "written by a newer Pulse", "missing": "cannot be read"}).items():
        with pytest.raises(Refusal, match=says):
            await pulse("restore", name, "--force")
    assert world.stored() == before


@pytest.mark.sqlite
async def test_a_damaged_store_is_set_aside_by_a_forced_restore(world, pulse):
    letter = await world.goal()
    await letter.report(6490)
    await pulse("backup", "backup")
    await world.stop()
    world.store.write_bytes(b"?" * 8192)
    beside_it = shutil.copy(world.home / "backup", world.store.with_name("pulse.db.backup"))
    await go_back(world, pulse)
    assert (await letter.status())["value"] == 6490
    assert world.store.with_name("damaged-pulse.db").read_bytes() == b"?" * 8192
    assert beside_it.exists()


async def test_runs_that_were_unfinished_are_unknown_and_run_again_only_on_retry(world, pulse, latch):
    letter = await newsletter(world, **with_steps(slow=latch.step()))
    card = await collaborators_card(world)
    await begin(world, latch, "run slow")
    await world.click(card, "Accept")
    await pulse("backup", "backup")
    latch.release()
    await finish(world)
    once = ["slow", "measure", "draft", "publish"]
    assert ran(letter) == once

    assert "2 unfinished actions will not be run again" in await go_back(world, pulse)
    assert ran(letter) == once
    assert "Outcome unknown" in card.shown
    assert [run["status"] for run in (await letter.get("/v1/runs"))["runs"]] == ["interrupted"]
    await world.click(card, "Retry")
    assert ran(letter) == [*once, *once[1:]]


async def test_an_answer_that_was_not_yet_applied_is_unknown(world, pulse):
    letter = await world.goal()
    asked = await letter.ask(blocks="publishing")
    await world.click(world.news()[0], "Publish")
    await pulse("backup", "backup")
    await go_back(world, pulse)
    assert (await letter.decision(asked))["state"] == "unknown"


async def test_what_was_scheduled_or_typed_since_the_backup_is_not_run_again(world, pulse):
    letter = await newsletter(world, schedules=[{"cron": "0 11 * * *", "route": "drafts"}])
    await pulse("backup", "backup")
    await world.wait(hours=2)
    await world.say("run advertise")
    await go_back(world, pulse)
    assert ran(letter) == ["draft", "advertise"]
    await world.wait(days=1, step=timedelta(days=1))
    assert ran(letter) == ["draft", "advertise", "draft"]


async def test_a_turn_that_was_under_way_is_not_taken_again(model, world, pulse):
    letter = await newsletter(world)
    await mid_turn(model, world, then=call("run", name="draft", why="Asked."))
    await pulse("backup", "backup")
    await go_back(world, pulse)
    assert (len(model.asked("talk")), ran(letter)) == (1, [])
    assert any("restored from a backup" in each for each in shown(world.dms()))


async def test_a_message_that_was_posted_since_the_backup_is_not_posted_again(world, pulse):
    letter = await world.goal()
    world.slack.rate_limit("chat.postMessage", retry_after=60)
    await letter.ask("First?", blocks="publishing")
    await letter.ask("Second?", blocks="publishing")
    await pulse("backup", "backup")
    await world.wait(minutes=2)
    await go_back(world, pulse)
    assert [sum(words in each for each in shown(world.dms())) for words in ("First?", "Second?")] == [1, 1]


async def test_a_card_that_the_backup_never_had_answers_no_later_question(world, pulse):
    letter = await world.goal()
    await pulse("backup", "backup")
    await letter.ask("Send the test?", blocks="publishing")
    [forgotten] = world.news()
    await world.stop()
    if world.database_url:
        sql(world.store, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    shutil.rmtree(world.home / "store")
    await go_back(world, pulse)
    later = await letter.ask("Send to everyone?", blocks="publishing")
    await world.click(forgotten, "Publish", user=ANA)
    assert (await letter.decision(later))["state"] == "open"


@pytest.mark.sqlite
async def test_a_write_that_slips_in_before_the_store_is_replaced_is_not_lost(world, pulse):
    await world.goal()
    await pulse("backup", "backup")
    await world.stop()
    with copy_file.replacing(world.store) as replace_with:
        sql(world.store, "UPDATE workflow SET soul = 'Written meanwhile'")
        with pytest.raises(copy_file.WrittenMeanwhile):
            replace_with(world.home / "backup")
    assert "Written meanwhile" in world.stored()


@pytest.mark.sqlite
async def test_erased_words_reach_no_backup_and_a_purged_goals_no_restored_store(world, pulse):
    await world.goal("other")
    await world.goal(soul="## Objective\n\n" + "Unspeakable. " * 600)
    await pulse("backup", "backup")
    await pulse("purge", "substack", "--yes")
    await go_back(world, pulse)
    await world.stop()
    await pulse("backup", "later")
    assert b"Unspeakable" in (world.home / "backup").read_bytes()
    assert b"Unspeakable" not in world.store.read_bytes() + (world.home / "later").read_bytes()
