"""`python -m evals`, as its user meets it."""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from evals.grader import Result, grade
from evals.situations import SITUATIONS
from tests.facts import Mentions
from tests.model.by_hand import parsed, through_files
from tests.model.scripts import Failure, call, say

CHECKOUT = Path(__file__).parents[2]


async def evals(folder, *arguments, typed="", **environment):
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT)} | environment
    pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE) | {
        "stderr": asyncio.subprocess.STDOUT
    }
    command = [sys.executable, "-m", "evals", *arguments]
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=environment, **pipes)
    printed, _ = await process.communicate(typed.encode())
    return process.returncode, printed.decode()


async def test_with_no_key_it_says_so_in_a_sentence(tmp_path):
    code, printed = await evals(tmp_path)
    assert code == 2
    [sentence] = printed.splitlines()
    assert "set ANTHROPIC_API_KEY" in sentence


async def test_it_asks_the_model_that_the_settings_name_and_stops_at_an_error(stand_in, tmp_path):
    (tmp_path / ".env").write_text(f"ANTHROPIC_API_KEY={stand_in.key}\nANTHROPIC_BASE_URL={stand_in.url}\n")
    stand_in.on("failed_run", Failure(404, "not_found_error"))
    names = "healthy_goal", "cost_spike", "failure_that_can_wait", "expired_login"

    # The real Pulse's own settings would switch the model off, if a situation took them.
    code, printed = await evals(tmp_path, *names, PULSE_MODEL="claude-opus-5-6", PULSE_MONTHLY_USD="0")

    assert code == 2
    assert {request.body["model"] for request in stand_in.requests} == {"claude-opus-5-6"}
    results = re.findall(r"^(\w+) +(\w+) +\$", printed, re.MULTILINE)
    assert results == list(zip(("passed", "failed", "error"), names, strict=False))
    assert printed == Mentions("should put", "on hold")
    assert "check PULSE_MODEL" in printed
    assert re.search(r"no score\. It cost \$0\.0[1-9]", printed)


async def test_at_a_terminal_it_shows_each_request_and_takes_the_reply(tmp_path):
    typed = '/read what=history\n\n/read {"what": "history"}\n\nYou had 6,310.\n\n'
    code, printed = await evals(tmp_path, "--by-hand=1", "owner_asks_for_a_number", typed=typed)
    assert code == 0, printed
    for part in (
        "=== instructions",
        "=== tool read",
        "Christmas Day",
        "not a JSON object",
        "2026-12-25 6310",
    ):
        assert part in printed


async def test_through_files_it_writes_the_request_and_reads_the_reply(stand_in, tmp_path):
    stand_in.otherwise = through_files(tmp_path)
    (tmp_path / "001.reply.txt").write_text("You had 6,310.\n")
    outcome = await grade(SITUATIONS["owner_asks_for_a_number"], stand_in.settings)
    assert outcome.result is Result.PASSED
    assert "Christmas Day" in (tmp_path / "001.request.txt").read_text()


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ("One.\nTwo.\n", say("One.\nTwo.")),
        (
            'Looking.\n/read {"what": "runs"}\n/hold',
            say("Looking.") + call("read", what="runs") + call("hold"),
        ),
    ],
)
def test_a_written_reply_is_text_and_calls(written, reply):
    assert parsed(written) == reply
