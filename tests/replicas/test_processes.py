"""Real processes on two machines, of which one is killed or frozen."""

import json
import signal

import pytest

from tests.agent.kit import PLAN, step
from tests.agent.loop.kit import Held, shown
from tests.model.scripts import call, say
from tests.replicas.kit import PATIENCE, half_a_minute_of_silence
from tests.work.kit import with_steps
from tests.world import ANA, CHANNEL, SOUL


@pytest.fixture
def serve(machine):
    """Starts a replica with a data folder of its own, which makes it another machine."""
    machine.use_http_mode()
    machine.slack.delivery.ack_seconds = PATIENCE
    return lambda name: machine.serve(PULSE_HOME=str(machine.folder / name), PULSE_PORT="0")


async def killed_in_mid_step(machine, serve, latch, database_url):
    """Leaves the second machine serving, and the first one's step running. Gives the steps' file."""
    folder = machine.folder / "letter"
    folder.mkdir()
    (folder / "soul.md").write_text(SOUL)
    slow = step("run", f"{latch.announce}; {latch.wait}; echo ended >> ran")
    settings = {"slug": "letter", "owner": ANA, "metrics": {"subscribers": {}}, "routes": PLAN["routes"]}
    settings |= with_steps(draft=slow)
    (folder / "workflow.yml").write_text(json.dumps(settings))
    assert (await machine.pulse("apply", "letter")).code == 0
    first = await serve("first")
    await machine.slack.command(ANA, CHANNEL, "run letter growth")
    await latch.reached()
    await serve("second")
    await first.stop(signal.SIGKILL)
    half_a_minute_of_silence(database_url)
    await machine.told("The run of growth was cut short: I went down while it was running")
    return folder / "ran"


async def test_no_run_starts_beside_a_step_on_a_dead_replicas_machine(machine, serve, latch, database_url):
    written = await killed_in_mid_step(machine, serve, latch, database_url)
    assert (await machine.slack.command(ANA, CHANNEL, "run letter advertise")).shown.startswith("Queued")
    await serve("first")
    latch.release()
    await machine.told("The run of advertise succeeded.")
    assert written.read_text().split() == ["measure", "draft", "ended", "advertise"]


async def test_stop_ends_the_wait_for_a_machine_that_is_gone(machine, serve, latch, database_url):
    await killed_in_mid_step(machine, serve, latch, database_url)
    latch.release()
    await machine.slack.command(ANA, CHANNEL, "stop letter")
    await machine.slack.command(ANA, CHANNEL, "run letter advertise")
    await machine.told("The run of advertise succeeded.")


async def test_a_frozen_replicas_turn_goes_on_elsewhere_and_thawed_it_adds_nothing(
    lone_model, machine, serve
):
    """Nothing is dated back here: the lease really runs out."""
    slack = machine.slack
    await machine.goal()
    first = await serve("first")
    held = Held(call("remember", section="lessons", text="Pears win readers.") + say("From the frozen one."))
    lone_model.on("talk", held, say("From the other."), say("Still here."))
    await slack.say(ANA, slack.dm(ANA), "Learn something.")
    await held.asked()
    first.process.send_signal(signal.SIGSTOP)
    held.release()
    second = await serve("second")
    await machine.told("From the other.")

    first.process.send_signal(signal.SIGCONT)
    await second.stop()
    slack.events_url, machine.env["PULSE_URL"] = f"{first.url}/slack/events", first.url
    await slack.say(ANA, slack.dm(ANA), "Are you there?")
    await machine.told("Still here.")
    assert "From the frozen one." not in shown(slack.messages(slack.dm(ANA)))
    assert "Pears" not in str(await machine.api("/v1/context"))
    assert "lease ran out" in (await first.stop()).err
