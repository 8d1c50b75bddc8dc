"""What a command step is given, how long it may take, and what becomes of its output."""

import pytest

from tests.agent.kit import newsletter, ran, step
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.work.kit import answer_to, begin, details, finish, last_run, with_steps

SECRET = "correct-horse-battery-staple-" * 3
LOGIN = {"env": {"LOGIN": "${LETTER_LOGIN}"}}
CONCERN = "--severity high --classification access --impact None --evidence Seen --reproduction Run"


@pytest.fixture
def secret(monkeypatch):
    monkeypatch.setenv("LETTER_LOGIN", SECRET)


async def test_a_step_gets_a_clean_environment_with_its_own_variables(world, secret, monkeypatch):
    monkeypatch.setenv("UNRELATED", "not for steps")
    letter = await newsletter(world, **with_steps(draft=step("run", "env > seen", **LOGIN)))
    await world.say("run drafts")
    seen = dict(line.split("=", 1) for line in (letter.folder / "seen").read_text().splitlines())
    assert not {"UNRELATED", "LETTER_LOGIN"} & seen.keys()
    assert (seen["LOGIN"], seen["PULSE_ROUTE"], seen["PULSE_STEP"]) == (SECRET, "drafts", "draft")
    assert seen["PULSE_RUN"] == (await last_run(letter))["id"]


async def test_a_commands_words_reach_no_shell(world):
    letter = await newsletter(world, **with_steps(draft={"command": ["echo", "$(touch ran); $HOME"]}))
    await world.say("run draft")
    assert (await last_run(letter))["log"] == "[draft]\n$(touch ran); $HOME"
    assert ran(letter) == []


async def test_a_steps_token_names_its_run_and_ends_with_the_step(world, latch):
    keeps = step("run", f"printf %s $PULSE_TOKEN > token; {latch.announce}; {latch.wait}")
    letter = await newsletter(world, **with_steps(draft=keeps))
    await begin(world, latch, "run drafts")
    letter.token = (letter.folder / "token").read_text()
    await letter.report(6501, run="another")
    [reading] = (await letter.get("/v1/readings?limit=1"))["readings"]
    assert reading["run"] == (await last_run(letter))["id"]
    latch.release()
    await finish(world)
    await letter.report(6502, expect=401)


@pytest.mark.parametrize(
    ("name", "says"), [("NOT_THERE", "is not set"), ("SLACK_BOT_TOKEN", "is one of Pulse’s own settings")]
)
async def test_a_route_does_not_begin_if_a_step_cannot_have_its_secret(world, monkeypatch, name, says):
    monkeypatch.setenv("SLACK_BOT_TOKEN", world.slack.bot_token)
    letter = await newsletter(world, **with_steps(publish=step("outward", env={"KEY": f"${{{name}}}"})))
    assert says in (await answer_to(world, "run growth"))[-1]
    assert ran(letter) == []


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["no-such-program"], "it could not be started (No such file or directory: no-such-program)."),
        (["sh", "-c", "kill -9 $$"], "it was ended by signal 9 (Killed)."),
        (["false"], "exit code 1."),
        (["sh", "-c", "echo '<!channel>'; exit 2"], "<!channel> (exit code 2)."),
    ],
)
async def test_a_failure_is_told_in_plain_words(world, command, says):
    await newsletter(world, **with_steps(draft={"command": command}))
    assert (await answer_to(world, "run draft"))[-1] == Mentions(f"draft failed: {says}")


async def test_the_time_limit_ends_the_step_and_a_child_that_ignores_the_signal(world, latch):
    stubborn = f"trap '' TERM; {latch.announce}; ({latch.wait}) > /dev/null 2>&1 & trap - TERM; wait"
    letter = await newsletter(world, **with_steps(draft=step("run", stubborn, timeout="2s")))
    told = await answer_to(world, "run growth")
    await latch.deserted()
    assert Mentions("growth failed", "step draft", "limit", "2 seconds") in told
    assert ran(letter) == ["measure", "draft"]


async def test_a_child_left_in_the_background_ends_with_its_step(world, latch):
    await newsletter(world, **with_steps(draft=step("run", f"{latch.announce}; ({latch.wait}) &")))
    assert (await answer_to(world, "run draft"))[-1] == Mentions("draft succeeded")
    await latch.deserted()


async def test_a_flood_of_output_is_cut_to_its_end_and_its_readings_still_count(world):
    flood = "echo METRIC: subscribers=6511; echo METRIC: subs=1; seq 400000"
    letter = await newsletter(world, **with_steps(draft=step("run", flood)))
    await world.say("run draft")
    log = (await last_run(letter))["log"]
    assert len(log) <= 10_000
    assert log == Mentions("400000\n", "subs", "left out")
    assert (await letter.status())["value"] == 6511


async def test_a_printed_secret_is_not_stored_shown_or_sent_to_the_model(model, world, secret):
    leaks = [
        "echo $LOGIN > kept",
        'for label in "" "METRIC: " "METRIC: x=" "COST: " "CONCERNS: "; do echo "$label$LOGIN"; done',
        f'pulse concern "Refused $LOGIN" {CONCERN}',
        'pulse decide "Replace $LOGIN?" --option Yes --blocks posting',
    ]
    # It was never given the secret, but finds it in a file.
    later = step("outward", "cat kept >&2; exit 1")
    await newsletter(world, **with_steps(draft=step("run", "; ".join(leaks), **LOGIN), publish=later))
    model.on("failed_run", call("read", what="run", name="1") + call("read", what="concerns"), say("-"))
    told = await answer_to(world, "run growth")
    assert " ".join(told) == Mentions("growth failed", "step publish", "[masked]", "exit code 1")
    assert "Refused [masked]" in model.asked("failed_run")[1].result
    # Its card may never be sent: it waits for advice, and is withdrawn when the run fails.
    assert "Replace [masked]?" in world.stored()
    stored = b"".join(file.read_bytes() for file in world.settings.pulse_home.glob("pulse.db*"))
    assert b"correct-horse" not in stored + world.stored().encode()
    assert not any("correct-horse" in request.everything for request in model.requests)


async def test_a_concern_counts_once_a_run_and_apart_for_each_step(world):
    worried = step("run", "echo CONCERNS: Feed is slow; echo CONCERNS: feed is  slow; echo CONCERNS: none")
    await newsletter(world, **with_steps(measure=worried, draft=worried))
    await world.say("run growth")
    await world.say("run drafts")
    listed = [line for line in (await details(world)).splitlines() if "(medium, open" in line]
    assert sorted(listed) == [
        "• Feed is slow (medium, open, 1 time)",
        "• Feed is slow (medium, open, 2 times)",
    ]
