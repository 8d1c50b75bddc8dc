import sys
from pathlib import Path

import pytest

from tests.cli.workflow_side import DROP, api_fixture, down_fixture, shell_fixture  # noqa: F401
from tests.facts import Mentions

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("answer", "contacted"),
    [
        ({"option": "Send all 40"}, 40),
        ({"option": "Send the 12 warmest leads only"}, 12),
        ({"text": "Send all 40"}, 0),
        ({"refused": True}, 0),
    ],
)
def test_the_outreach_script_does_what_was_answered(shell, api, answer, contacted):
    api.answer(**answer)
    done = shell.run(sys.executable, EXAMPLES / "wait_for_approval.py")
    assert done.stderr == Mentions("Waiting", "Slack")
    assert done.stdout.startswith(f"Done: contacted {contacted} leads")
    assert api.values() == [contacted]
    assert len(api.posted("/applied")) == 1


def test_the_outreach_script_outlasts_a_restart_and_sends_nothing_unanswered(shell, api):
    api.poll_replies.put(DROP)
    api.answer("expired")
    assert "is expired" in shell.run(sys.executable, EXAMPLES / "wait_for_approval.py").stderr
    assert api.values() == [0]


@pytest.mark.parametrize("command", [[EXAMPLES / "nightly.sh"], [sys.executable, EXAMPLES / "nightly.py"]])
def test_the_nightly_script_counts(shell, api, command):
    (shell.folder / "subscribers.txt").write_text("ada\ngrace\n")
    assert shell.run(*command).returncode == 0
    assert (api.values(), api.ended_run()["route"]) == ([2], "nightly")


def test_the_nightly_script_says_when_it_cannot_count(shell, api):
    assert shell.run(EXAMPLES / "nightly.sh").returncode == 1
    assert api.readings()[0]["unavailable"] == "subscribers.txt is missing"
