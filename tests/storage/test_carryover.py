"""A forced restore keeps the store that it replaces, and gives back no access that was taken away."""

import re
import signal
import subprocess
import sys

import pytest

from pulse.errors import Refusal
from tests.agent.kit import step
from tests.operating.machine import ROOT
from tests.storage.kit import contents, sql
from tests.storage.test_backup import go_back
from tests.world import BEN, CHANNEL, CLEO, DEV


async def pinged(world, url):
    return (await world.http.get(url)).status


def hidden_copies(world):
    return list(world.home.rglob(".pulse-*"))


async def test_revoked_credentials_stay_revoked_and_their_successors_work(world, pulse):
    leaked = await world.goal()
    await pulse("backup", "backup")
    await pulse("token", "substack", "--revoke")
    fresh = await world.goal()
    secret = contents(world.store)["workflow"][0]["signing_secret"]
    told = await go_back(world, pulse)
    assert "substack: 1 token revoked; signing secret replaced; ping URL replaced" in told
    await leaked.report(1, expect=401)
    await fresh.report(2)
    assert [await pinged(world, each.ping_url) for each in (leaked, fresh)] == [404, 200]
    assert contents(world.store)["workflow"][0]["signing_secret"] == secret


async def test_a_former_owner_and_collaborator_stay_out_and_the_new_owner_gets_the_open_card(world, pulse):
    await (await world.goal()).ask(blocks="publishing")
    await pulse("backup", "backup")
    letter = await world.goal(
        owner=CLEO, collaborators=[], private=True, model="off", autonomy={"run": "ask"}
    )
    world.news(CLEO)
    told = await go_back(world, pulse)
    assert "transferred; collaborators changed; private; kept from the model; autonomy tightened" in told
    assert [each["user_id"] for each in contents(world.store)["workflowuser"]] == [CLEO]
    assert "Publish the draft?" in world.news(CLEO)[0].shown
    assert "6,490" not in (await world.command("status substack", user=BEN)).shown
    await letter.report(6490)


async def test_what_was_stopped_stays_stopped(world, pulse):
    for slug in ("archived", "paused", "held"):
        await world.goal(f"{slug}-goal", steps={"draft": step("run")})
    await world.command("digest here", user=DEV)
    await pulse("backup", "backup")
    for words in ("pause paused-goal", "hold held-goal"):
        await world.command(words)
    for words in ("archive archived-goal", "digest off"):
        await world.command(words, user=DEV)
    told = await go_back(world, pulse)
    for line in ("goal: archived", "goal: paused", "goal: on hold", f"{CHANNEL}: ended"):
        assert line in told
    stored = contents(world.store)
    stops = [
        [name for name in ("archived_at", "paused_at", "held_at") if each[name]]
        for each in stored["workflow"]
    ]
    assert (stops, stored["digest"]) == ([["archived_at"], ["paused_at"], ["held_at"]], [])


async def test_a_goal_that_was_resumed_is_not_silenced_again(world, pulse):
    letter = await world.goal()
    await world.command("pause substack")
    await pulse("backup", "backup")
    await world.command("resume substack")
    assert "substack: resumed" in await go_back(world, pulse)
    await letter.run("failed")
    assert "failing" in await letter.alarms()


async def test_a_standing_answer_that_was_removed_answers_nothing(world, pulse):
    letter = await world.goal()
    await letter.ask(kind="preference", blocks="publishing")
    await world.click(world.news()[0], "Publish")
    await pulse("backup", "backup")
    sql(world.store, "DELETE FROM memoryline")
    assert "1 standing answer ended" in await go_back(world, pulse)
    assert (await letter.ask(kind="preference"))["state"] == "open"


async def test_a_purged_goal_stays_purged_however_often_the_backup_is_restored(world, pulse):
    await world.goal("takeover")
    await pulse("backup", "backup")
    await pulse("purge", "takeover", "--yes")
    for _ in range(2):
        assert "takeover: purged" in await go_back(world, pulse)
        assert "takeover" not in world.stored().lower()


async def test_the_kept_copy_undoes_a_restore(world, pulse):
    letter = await world.goal()
    await pulse("backup", "backup")
    await letter.report(6490)
    blog = await world.goal("blog")
    told = await go_back(world, pulse)
    assert "Carried over" not in told and "doing again" not in told
    await world.stop()
    await pulse("restore", re.search(r"kept as (.+)\.\n", told)[1], "--force")
    await world.start()
    assert (await letter.status())["value"] == 6490
    await blog.report(1)
    assert hidden_copies(world) == []


async def test_a_store_filled_from_too_old_a_backup_brings_nothing_back_into_a_newer_one(world, pulse):
    leaked = await world.goal()
    await pulse("backup", "old")
    await world.wait(minutes=1)
    fresh = await world.goal(owner=CLEO)
    await pulse("backup", "backup")
    await world.stop()
    for table in ("workflow", "revocation"):
        sql(world.store, f"DELETE FROM {table}")
    assert "may need doing again" in await pulse("restore", "old", "--force")
    assert "Carried over" not in await go_back(world, pulse)
    await leaked.report(1, expect=401)
    await fresh.report(2)


@pytest.mark.sqlite
async def test_what_can_be_read_of_a_damaged_store_is_carried_over(world, pulse):
    leaked = await world.goal()
    await pulse("backup", "backup")
    await pulse("token", "substack", "--revoke")
    await world.stop()
    [(page,)] = sql(world.store, "SELECT rootpage FROM sqlite_master WHERE name = 'token'")
    with world.store.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"?" * 4096)
    told = await go_back(world, pulse)
    assert all(words in told for words in ("damaged-pulse.db", "1 token revoked", "may need doing again"))
    await leaked.report(1, expect=401)
    await pulse("purge", "substack", "--yes")
    assert not world.store.with_name("damaged-pulse.db").exists()


async def test_a_purge_clears_the_goal_from_kept_copies_and_leaves_their_other_goals(world, pulse):
    await world.goal()
    await world.goal("takeover")
    await pulse("backup", "backup")
    await world.goal("merger")
    await go_back(world, pulse)
    for slug in ("takeover", "merger"):
        await pulse("purge", slug, "--yes")
    [copy] = (world.home / "store/replaced-stores").iterdir()
    assert not re.search(rb"(?i)takeover|merger", copy.read_bytes())
    assert [each["slug"] for each in contents(copy)["workflow"]] == ["substack"]
    with pytest.raises(Refusal, match="There is no goal"):
        await pulse("purge", "merger", "--yes")


async def test_a_purge_deletes_the_drafts_that_a_power_cut_left(world, pulse):
    await world.goal()
    of_a_restore, of_a_backup = world.home / "store/.pulse-aaaaaaaa", world.home / ".pulse-bbbbbbbb"
    for drafts in (of_a_restore, of_a_backup):
        drafts.mkdir()
        (drafts / "pulse.db").write_text("Substack")
    (world.home / "store" / of_a_backup.name).symlink_to(of_a_backup)
    await pulse("purge", "substack", "--yes")
    assert hidden_copies(world) == []


def test_a_killed_command_leaves_no_draft(tmp_path):
    (tmp_path / "store").mkdir()
    script = """
import os, pathlib
from bot.admin.temp_files import draft_in
with draft_in(pathlib.Path(), pathlib.Path("store")):
    os.kill(os.getpid(), 9)
"""
    # The output ends only once the cleaner, which shares it, has ended too.
    killed = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, env={"PYTHONPATH": str(ROOT)}
    )
    assert (killed.returncode, list(tmp_path.rglob(".pulse-*"))) == (-signal.SIGKILL, [])
