"""The client against Pulse itself: asyncio, a replaced token, and the client as one file."""

import asyncio
import hashlib
import json
import os
import socket
import sys
import zipfile

import pytest
from sqlmodel import select

import pulse
from bot.workflows import attachments, tokens
from bot.workflows.queries import named
from storage.tables import Attachment, Token
from tests.api.kit import readings, runs
from tests.facts import Mentions

ASK = "Publish the draft?", ["Publish", "Hold"]
OLD_TOKEN = "pulse_" + "o" * 43


@pytest.fixture
async def letter(world, monkeypatch):
    letter = await world.goal()
    monkeypatch.chdir(world.home)
    monkeypatch.setenv("PULSE_URL", world.url)
    monkeypatch.setenv("PULSE_TOKEN", letter.token)
    monkeypatch.setenv("PULSE_SPOOL", str(world.home / "spool"))
    return letter


@pytest.fixture
def report(world, monkeypatch):
    async def report(token, value, *, down=False):
        with socket.socket() as unanswered:
            unanswered.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{unanswered.getsockname()[1]}" if down else world.url
            monkeypatch.setenv("PULSE_URL", url)
            monkeypatch.setenv("PULSE_TOKEN", token)
            assert await asyncio.to_thread(pulse.report, subscribers=value) is not down

    return report


async def values(workflow):
    return sorted(each["value"] for each in await readings(workflow))


async def card(world):
    await world.slack.until(lambda: any("Publish" in each.buttons for each in world.dms()))
    return world.news()[0]


async def replace_token(world, letter):
    def replace(tx):
        tokens.revoke(tx, named(tx, "substack"))
        return tokens.issue(tx, named(tx, "substack"))

    letter.token = await world.pulse.services.database.write(replace)


async def give_old_token(world):
    def give(tx):
        held = {"workflow_id": named(tx, "substack").id, "hash": tokens.hash_of(OLD_TOKEN)}
        tx.add(Token(**held, builder=False, created_at=world.now))

    await world.pulse.services.database.write(give)


async def test_an_async_job_asks_and_reports_within_its_run(world, letter):
    @pulse.run("nightly")
    async def nightly():
        if decision := await pulse.decide_async(*ASK, expect="Publish", expires="12h"):
            await asyncio.to_thread(pulse.report, subscribers=6490)
        return decision

    job = asyncio.create_task(nightly())
    await world.click(await card(world), "Publish")

    assert (await letter.get(f"/v1/decisions/{(await job).id}"))["state"] == "applied"
    [run], [reading] = await runs(letter), await readings(letter)
    assert (run["route"], run["status"]) == ("nightly", "succeeded")
    assert (reading["value"], reading["run"]) == (6490, run["id"])


async def test_a_cancelled_wait_withdraws_its_card(world, letter):
    waiting = asyncio.create_task(pulse.decide_async(*ASK))
    shown = await card(world)
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await waiting
    await world.settle()

    assert shown.shown == Mentions("stopped waiting")
    assert "Publish" not in shown.buttons


async def test_a_cancelled_wait_with_an_id_leaves_the_approval_for_exactly_one_later_call(world, letter):
    waiting = asyncio.create_task(pulse.decide_async(*ASK, id="issue-42"))
    shown = await card(world)
    waiting.cancel()
    await asyncio.wait([waiting])
    await world.click(shown, "Publish")

    context = await asyncio.to_thread(pulse.context)
    assert [(each.id, each.option) for each in context.answers] == [("issue-42", None)]
    assert context.soul.strip() in str(context) and "Publish the draft?" in str(context)
    first, second = [await pulse.decide_async(*ASK, id="issue-42", expect="Publish") for _ in range(2)]
    assert (bool(first), bool(second), second.state) == (True, False, "collected")


async def test_a_kept_report_goes_with_the_workflows_new_token_and_no_other(world, letter, report):
    blog, first = await world.goal("blog"), letter.token
    await report(first, 101, down=True)
    await replace_token(world, letter)
    assert not any(first[-43:] in f"{each}{each.read_text()}" for each in world.home.glob("spool/*/*"))

    await report(blog.token, 7)
    assert (await values(blog), await values(letter)) == ([7], [])
    await report(letter.token, 102)
    assert (await values(blog), await values(letter)) == ([7], [101, 102])


async def test_a_token_of_the_last_release_sends_what_that_kept_and_can_be_replaced(world, letter, report):
    await give_old_token(world)
    folder = world.home / "spool" / hashlib.sha256(f"spool:{OLD_TOKEN}".encode()).hexdigest()[:32]
    folder.mkdir(parents=True)
    kept = ["/v1/readings", [{"metric": "subscribers", "value": 100, "id": "a"}]]
    (folder / f"{1:020}-77.json").write_text(json.dumps(kept))

    await report(OLD_TOKEN, 101)
    await report(OLD_TOKEN, 102, down=True)
    await replace_token(world, letter)
    await report(letter.token, 103)
    assert await values(letter) == [100, 101, 102, 103]


async def test_a_steps_token_does_not_send_the_workflows_reports_as_its_own(world, letter, report):
    step = await world.pulse.services.database.write(
        lambda tx: tokens.issue_for_step(tx, named(tx, "substack"), "r1", "count")
    )
    await report(letter.token, 101, down=True)
    await report(step, 102)
    await report(step, 103)
    assert await values(letter) == [102, 103]


async def test_the_client_is_one_file_that_runs_and_imports_with_python_alone(world, letter):
    async with world.http.get("/client.pyz") as reply:
        (file := world.home / "client.pyz").write_bytes(await reply.read())
    with zipfile.ZipFile(file) as archive:
        folders = {name.rpartition("/")[0] for name in archive.namelist()}
    assert folders == {"", "pulse", "pulse/commands", "pulse/library"}

    # With -S, nothing that is installed can be imported.
    job = sys.executable, "-S", "-c", "import pulse; pulse.report(subscribers=6490, at='2027-01-03')"
    command = sys.executable, "-S", file, "run", "--", "env", f"PYTHONPATH={file}", *job
    process = await asyncio.create_subprocess_exec(*command, env=os.environ)
    assert await process.wait() == 0
    [run], [reading] = await runs(letter), await readings(letter)
    assert (run["status"], reading["value"], reading["run"]) == ("succeeded", 6490, run["id"])


async def attached(world):
    def read(tx):
        return {each.name: attachments.content_of(tx, each) for each in tx.exec(select(Attachment))}

    return await world.pulse.services.database.read(read)


async def test_a_run_attaches_what_it_wrote_with_its_secrets_masked(world, letter, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "a-very-private-value")

    def job():
        with pulse.run("nightly") as run:
            run.attach("issue.md")
            (world.home / "issue.md").write_text("Herons, a-very-private-value")

    await asyncio.to_thread(job)

    assert await attached(world) == {"issue.md": b"Herons, [masked]"}


async def test_the_command_attaches_by_pattern_and_a_missing_file_is_only_a_warning(world, letter):
    words = ["--attach", "*.out", "--attach", "gone.md", "--", "sh", "-c", "echo 1 > a.out; echo 2 > b.out"]
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "pulse", "run", *words)

    assert await process.wait() == 0
    assert await attached(world) == {"a.out": b"1\n", "b.out": b"2\n"}
    [run] = await runs(letter)
    assert (run["status"], run["warnings"]) == ("succeeded", [Mentions("gone.md", "cannot be attached")])


async def test_two_files_of_one_name_are_both_attached(world, letter):
    script = "mkdir a b; echo 1 > a/report.md; echo 2 > b/report.md"
    words = ["--attach", "*/report.md", "--", "sh", "-c", script]
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "pulse", "run", *words)

    assert await process.wait() == 0
    assert await attached(world) == {"report.md": b"1\n", "b-report.md": b"2\n"}
