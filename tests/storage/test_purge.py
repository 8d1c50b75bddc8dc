"""`pulse purge`."""

import io
import re
from datetime import timedelta

import pytest

from pulse.errors import Refusal
from storage.copy_rows import lasting_tables
from tests.after_run.kit import nightly, run
from tests.agent.kit import newsletter
from tests.storage.filling import SAMPLE, fill
from tests.storage.kit import contents
from tests.work.kit import begin, finish, with_steps
from tests.world import CHANNEL, DEV


class Terminal(io.StringIO):
    def isatty(self):
        return True


async def test_nothing_of_the_goal_is_left_and_the_others_go_on(model, world, pulse):
    secret = await world.goal(
        "takeover", soul="## Objective\n\nBuy Zorgcorp.\n\n## Success Criteria\n\nSigned.\n"
    )
    other = await world.goal()
    await world.goal("company", members=["takeover", "substack"])
    await other.report(6490)
    await other.ask(id="other")
    await secret.report(777123)
    await secret.run("failed", error="Zorgcorp said no")
    await secret.ask("Offer Zorgcorp more?", blocks="the offer")
    await world.command("digest here takeover substack", user=DEV)
    await world.command("digest now", user=DEV)
    await world.say("takeover how is Zorgcorp?")
    await world.click(await world.open_home(), "Open")
    await world.wait(days=1, step=timedelta(days=1))
    await world.command("archive takeover", user=DEV)
    await world.command("unarchive takeover", user=DEV)
    await world.command("digest now", user=DEV)
    digest = world.slack.messages(CHANNEL)[-1]
    assert "Takeover" in digest.shown

    assert (await pulse("purge", "takeover", "--yes")).startswith("Erased takeover.")
    await world.settle()
    on_disk = b"".join(file.read_bytes() for file in (world.home / "store").glob("pulse.db*"))
    left = (world.stored().encode() + on_disk).lower()
    assert [word for word in (b"takeover", b"zorgcorp", b"777123") if word in left] == []
    await other.post("/v1/decisions/other/withdraw", {"reason": "It draws the digest again."})
    assert ("Takeover" in digest.shown, "Substack" in digest.shown) == (False, True)
    assert "Substack" in (await world.open_home()).shown
    await secret.report(1, expect=401)
    await world.wait(days=1, step=timedelta(days=1))
    assert (await other.status())["value"] == 6490


async def test_its_rows_go_from_every_table_and_no_other_goals(world, pulse):
    await fill(world)
    before = contents(world.store)
    [gone] = [row["id"] for row in before["workflow"] if row["slug"] == SAMPLE]
    await pulse("purge", SAMPLE, "--yes")
    after = contents(world.store)
    for table in (each.name for each in lasting_tables() if "workflow_id" in each.columns):
        assert after[table] == [row for row in before[table] if row["workflow_id"] != gone] != before[table]


async def test_a_digest_of_only_that_goal_ends_and_does_not_become_one_of_all_goals(world, pulse):
    await world.goal()
    await world.goal("blog")
    await world.command("digest here substack", user=DEV)
    await pulse("purge", "substack", "--yes")
    await world.wait(days=1, step=timedelta(days=1))
    assert not any("Blog" in each.shown for each in world.slack.messages(CHANNEL))


async def test_its_old_card_answers_nothing_of_a_new_goal_with_its_name(world, pulse):
    await (await world.goal()).ask(blocks="publishing")
    [card] = world.news()
    await pulse("purge", "substack", "--yes")
    again = await world.goal()
    asked = await again.ask(blocks="publishing")
    await world.click(card, "Publish")
    assert (await again.decision(asked))["state"] == "open"


async def test_the_files_that_pulse_made_for_it_go_and_none_of_the_operators(world, pulse):
    for slug, private in (("substack", False), ("secret", True), ("substack-2", False)):
        await run(await nightly(world, "backup", "publish", slug=slug, private=private))
    home = world.home / "store"
    the_operators = ["backups/substack.backup", "notes/substack.md", "projects/substack/send.py"]
    for file in (home / name for name in the_operators):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()

    def kept():
        files = (str(file.relative_to(home)) for file in home.glob("*/**/*") if file.is_file())
        return sorted(re.sub(r"\w+\.zip", "zip", file) for file in files)

    its = ["backups/secret/zip", "backups/substack/zip", "dashboards/substack.html"]
    others = ["backups/substack-2/zip", "dashboards/substack-2.html", *the_operators]
    assert kept() == sorted([*its, "private-dashboards/secret.html", *others])
    for slug in ("substack", "secret"):
        await pulse("purge", slug, "--yes")
    assert kept() == sorted(others)


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        (io.StringIO("substack\n"), "add --yes"),
        (Terminal("y\n"), "nothing was erased"),
        (Terminal(), "nothing was"),
    ],
)
async def test_unconfirmed_it_erases_nothing(world, pulse, monkeypatch, typed, says):
    letter = await world.goal()
    monkeypatch.setattr("sys.stdin", typed)
    with pytest.raises(Refusal, match=says):
        await pulse("purge", "substack")
    await letter.report(6490)


async def test_typing_the_slug_confirms_it(world, pulse, monkeypatch):
    letter = await world.goal()
    monkeypatch.setattr("sys.stdin", Terminal("substack\n"))
    assert "This erases Substack and all of its history for good." in await pulse("purge", "substack")
    await letter.report(6490, expect=401)


@pytest.mark.sqlite
async def test_with_no_room_to_rewrite_the_file_it_says_what_is_left_to_do(machine):
    await machine.goal()
    half_the_store = machine.database.stat().st_size // 2 // 1024
    cramped = await machine.start("bash", "-c", f"ulimit -f {half_the_store}; exec pulse purge letter --yes")
    refusal = (await cramped.ended()).refusal
    assert refusal.startswith("Erased letter, but its rows linger in the free pages of pulse.db")


async def test_a_goal_whose_step_is_running_is_not_erased(world, pulse, latch):
    await newsletter(world, **with_steps(draft=latch.step()))
    await begin(world, latch, "run draft")
    with pytest.raises(Refusal, match="has a run under way; end it with `/pulse stop substack`"):
        await pulse("purge", "substack", "--yes")
    latch.release()
    assert await finish(world) == ["The run of draft succeeded."]
