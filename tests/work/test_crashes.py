"""Runs that a shutdown or a crash cuts off, and the processes that they leave."""

import json
import signal
import sys
from datetime import timedelta

from tests.agent.kit import PLAN, newsletter, ran, step
from tests.facts import Mentions
from tests.work.kit import GROWTH, PATIENCE, collaborators_card, finish, last_run, with_steps
from tests.world import ANA, CHANNEL, SOUL

ESCAPES = "import os; os.setsid(); os.write(9, b'\\n'); os.read(8, 1)"


async def killed_in_mid_step(machine, latch, slow):
    """A second Pulse, which finds the first one's step still running. Gives the file that steps write."""
    folder = machine.folder / "letter"
    folder.mkdir()
    (folder / "soul.md").write_text(SOUL)
    settings = {"slug": "letter", "owner": ANA} | PLAN | with_steps(draft=slow)
    (folder / "workflow.yml").write_text(json.dumps(settings))
    machine.use_http_mode()
    machine.slack.delivery.ack_seconds = PATIENCE
    assert (await machine.pulse("apply", "letter")).code == 0
    server = await machine.serve()
    await machine.slack.command(ANA, CHANNEL, "run letter growth")
    await latch.reached()
    # Answered after the step began, so Pulse has by now stored which process that is.
    await machine.slack.command(ANA, CHANNEL, "status letter")
    await server.stop(signal.SIGKILL)
    await machine.serve()
    await machine.told("The run of growth was cut short: I went down while it was running")
    return folder / "ran"


async def test_no_run_starts_beside_a_step_that_outlived_a_crash(machine, slack, latch):
    slow = step("run", f"{latch.announce}; {latch.wait}; echo ended >> ran")
    written = await killed_in_mid_step(machine, latch, slow)
    assert (await slack.command(ANA, CHANNEL, "run letter advertise")).shown.startswith("Queued")
    latch.release()
    await machine.told("The run of advertise succeeded.")
    assert written.read_text().split() == ["measure", "draft", "ended", "advertise"]


async def test_stop_ends_a_step_that_outlived_a_crash_and_its_daemon_blocks_nothing(machine, slack, latch):
    pipes = latch.announce.partition(";")[0]
    slow = step("run", f'{pipes}; {sys.executable} -c "{ESCAPES}" & {latch.wait}; echo ended >> ran')
    written = await killed_in_mid_step(machine, latch, slow)
    await slack.command(ANA, CHANNEL, "stop letter")
    await slack.command(ANA, CHANNEL, "run letter advertise")
    await machine.told("The run of advertise succeeded.")
    latch.release()
    await latch.deserted()
    assert written.read_text().split() == ["measure", "draft", "advertise"]


async def test_an_approved_run_that_is_cut_off_is_unknown_and_runs_again_only_on_retry(world, latch):
    letter = await newsletter(world, **with_steps(draft=latch.step()))
    card = await collaborators_card(world)
    world.patient = False
    await world.click(card, "Accept")
    await latch.reached()
    world.patient = True
    await world.restart()
    await latch.deserted()
    assert "Outcome unknown" in card.shown
    assert [each["status"] for each in (await last_run(letter))["steps"]] == ["succeeded", "interrupted"]
    assert ran(letter) == ["measure", "draft"]

    latch.release()
    await world.click(card, "Retry")
    await world.slack.redeliver()
    await finish(world)
    assert ran(letter) == ["measure", "draft", *GROWTH]
    assert "Applied" in card.shown


async def test_a_scheduled_run_that_is_cut_off_is_told_and_the_next_is_still_made_up(world, latch):
    daily = {"cron": "0 11 * * *", "route": "drafts"}
    letter = await newsletter(world, schedules=[daily], **with_steps(draft=latch.step()))
    world.patient = False
    await world.wait(hours=1)
    await latch.reached()
    await world.stop()
    latch.release()
    world.patient = True
    await world.restart(after=timedelta(days=1))
    assert ran(letter) == ["draft"] * 2
    await world.wait(hours=23, step=timedelta(hours=23))
    assert any(each.shown == Mentions("drafts", "cut short") for each in world.news())
