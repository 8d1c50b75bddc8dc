"""What a backup holds, what it never holds, and restoring from one."""

import json
import os
import shutil
from datetime import timedelta
from zipfile import ZipFile

import pytest

from bot.actions.folder_sync import apply
from bot.spec.folder import read_folder
from bot.workflows import tokens
from bot.workflows.queries import named
from tests.after_run.kit import backed_up, backups, mode, next_daily, nightly, run
from tests.agent.kit import RISING, TARGET, step
from tests.facts import Mentions
from tests.work.kit import details
from tests.world import SOUL


async def producing(world, *produces, **more):
    return await nightly(world, "backup", steps={"measure": step("run", produces=produces, **more)})


def write(letter, name, text="fine"):
    (letter.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (letter.folder / name).write_text(text)


def files(world):
    return sorted(name.removeprefix("files/") for name in backed_up(world) if name.startswith("files/"))


async def test_a_backup_holds_the_soul_memory_log_and_what_was_retracted(world):
    letter = await producing(world)
    await world.say("report 6490")
    await world.say("retract")
    await letter.ask(blocks="the post")
    await world.click(world.news()[-1], "Hold")
    await run(letter)
    held = backed_up(world)
    assert held["soul.md"] == SOUL
    assert "Publish the draft?" in held["memory/goal.md"]
    assert "Publish the draft?" in json.loads(held["log.json"])[-1]["what"]
    [set_aside] = json.loads(held["readings-set-aside.json"])
    assert (set_aside["value"], set_aside["state"]) == (6490, "retracted")


async def test_a_new_pulse_restored_from_a_backup_gives_the_same_status(world, request):
    letter = await nightly(world, "backup", metrics=TARGET | {"signups": {"kind": "count"}})
    await letter.history(RISING)
    await letter.report(4, "signups", at=world.now.date())
    # Together they are more than one request can take.
    for _ in range(2):
        await letter.post("/v1/readings", [{"metric": "signups", "value": 1, "action": "é" * 2_000}] * 50)
    await run(letter)
    before = (await world.command("status substack")).shown
    with ZipFile(backups(world)[-1]) as archive:
        archive.extractall(restored := world.home / "restored")
    await world.stop()
    shutil.rmtree(world.settings.pulse_home)
    world.database_url = world.database_url and request.getfixturevalue("postgres").database()
    await world.start()

    def bring_back(tx):
        apply(tx, read_folder(restored))
        return tokens.issue(tx, named(tx, "substack"))

    letter.token = await world.pulse.services.database.write(bring_back)
    for file in sorted((restored / "readings").iterdir()):
        await letter.post("/v1/readings", json.loads(file.read_text()))
    assert "104 signups" in before
    assert (await world.command("status substack")).shown == before


async def test_a_long_history_is_kept_whole_in_files_that_one_request_can_take(world):
    letter = await nightly(world, "backup", metrics=TARGET | {"signups": {"kind": "count"}})
    await letter.post("/v1/readings", [{"metric": "signups", "value": 1, "id": f"{n}"} for n in range(2_001)])
    await run(letter)
    batches = [json.loads(text) for name, text in backed_up(world).items() if name.startswith("readings/")]
    assert [len(batch) for batch in batches] == [2_000, 1]
    assert len({reading["id"] for batch in batches for reading in batch}) == 2_001


async def test_a_backup_keeps_labels_and_sending_it_back_adds_nothing(world):
    letter = await nightly(world, "backup")
    await letter.report(41, id="a", at=str(world.now.date()), labels={"channel": "reddit"})
    await run(letter)
    kept = json.loads(backed_up(world)["readings/00001.json"])
    assert [each["labels"] for each in kept] == [{"channel": "reddit"}]
    assert (await letter.post("/v1/readings", kept))["repeated"] == 1


async def test_sending_a_backup_back_adds_nothing_however_its_readings_were_reported(world):
    letter = await nightly(world, "backup", metrics=TARGET | {"signups": {"kind": "count"}})
    yesterday = str(world.now.date() - timedelta(days=1))
    ways = [{}, {}, {"id": "a"}, {"at": yesterday}, {"action": "post"}, {"labels": {"channel": "reddit"}}]
    await letter.post("/v1/readings", [{"metric": "signups", "value": 3} | way for way in ways])
    await world.say("report substack signups=4")
    await run(letter)
    kept = json.loads(backed_up(world)["readings/00001.json"])
    # The released version's ids end after the reading's number.
    released = [each | {"id": "-".join(each["id"].split("-")[:2])} for each in kept]
    for readings in (kept, released):
        assert (await letter.post("/v1/readings", readings))["repeated"] == 7
    assert (await letter.get("/v1/readings?metric=signups"))["total"] == 7
    # Another store numbers other readings alike.
    assert (await letter.post("/v1/readings", [released[0] | {"value": 8}]))["repeated"] == 0


async def test_only_its_owner_can_read_a_backup_and_seven_are_kept(world):
    letter = await producing(world)
    for _ in range(9):
        await run(letter)
    kept = backups(world)
    assert [each.name for each in kept] == [f"20270104T100{minute}00Z.zip" for minute in range(3, 10)]
    assert (mode(kept[0]), mode(kept[0].parent)) == (0o600, 0o700)


async def test_declared_files_folders_and_patterns_are_kept_and_nothing_else(world):
    letter = await producing(world, "stats.json", "drafts", "out/*.csv", "./stats.json", "a draft in the CMS")
    for name in ("stats.json", "drafts/new/one.md", "out/a.csv", "out/a.tmp", "measure.py"):
        write(letter, name)
    await run(letter)
    assert files(world) == ["drafts/new/one.md", "out/a.csv", "stats.json"]
    assert backed_up(world)["files/stats.json"] == "fine"
    assert "Backup made" in await details(world)


async def test_nothing_outside_the_folder_is_kept(world):
    (world.home / "other").mkdir()
    (outside := world.home / "other" / "notes.txt").write_text("not ours")
    letter = await producing(
        world, "../other/notes.txt", "../other/*", str(outside), "link", "linked/*", "ok"
    )
    (letter.folder / "link").symlink_to(outside)
    (letter.folder / "linked").symlink_to(outside.parent)
    write(letter, "ok")
    await run(letter)
    assert files(world) == ["ok"]
    assert "link is outside" in backed_up(world)["left-out.txt"]


async def test_no_secret_is_kept_by_name_by_link_by_value_or_by_shape(world, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "correct-horse-battery")
    letter = await producing(world, ".", env={"KEY": "${SHOP_KEY}"})
    for name in (".env", "out/.ENV.local", "out/site.pem", ".ssh/config", "out/report.txt"):
        write(letter, name)
    write(letter, "out/debug.txt", "signed in with correct-horse-battery")
    write(letter, "out/session.json", " " * 32_760 + '{"access_token": "abc123"}')
    (letter.folder / "out" / "innocent").symlink_to(letter.folder / ".env")
    await run(letter)
    assert files(world) == ["out/report.txt", "soul.md", "workflow.yml"]


async def test_a_secret_spelt_out_in_the_settings_is_masked_and_a_named_one_is_not(world):
    await run(await producing(world, env={"API_KEY": "hunter2", "TOKEN": "${SHOP_TOKEN}", "TONE": "warm"}))
    settings = backed_up(world)["workflow.yml"]
    assert "hunter2" not in settings
    assert all(each in settings for each in ("${SHOP_TOKEN}", "warm"))
    assert await details(world) == Mentions("secret", "workflow.yml is masked")


async def test_pulses_own_data_is_not_kept_from_a_folder_that_holds_it(stopped_world):
    world = stopped_world
    await world.start(pulse_home=world.home / "substack" / "data")
    await run(await producing(world, "data", "data/pulse.db"))
    assert files(world) == []
    assert backed_up(world)["left-out.txt"] == Mentions("data is", "Pulse’s own data")


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to(path)])
async def test_what_is_no_plain_file_is_left_out(world, make):
    letter = await producing(world, "odd")
    make(letter.folder / "odd")
    await run(letter)
    assert await details(world) == Mentions("Backup incomplete", "odd", "plain file")


async def test_a_file_past_the_limit_is_left_out_and_the_owner_is_told_once(world):
    letter = await producing(world, "video.mp4", "stats.json")
    write(letter, "stats.json")
    write(letter, "video.mp4")
    os.truncate(letter.folder / "video.mp4", 50_000_001)
    await run(letter)
    assert files(world) == ["stats.json"]
    assert await next_daily(world) == Mentions("incomplete: video.mp4", "50 MB")
    await run(letter)
    assert "incomplete" not in await next_daily(world)


async def test_files_past_the_thousandth_are_left_out(world):
    letter = await producing(world, "out")
    for number in range(1_001):
        write(letter, f"out/{number}")
    await run(letter)
    assert len(files(world)) == 1_000
    assert await details(world) == Mentions("first 1,000 files", "left out")
