import json
import signal
from datetime import UTC, datetime

import pytest

from tests.cli.workflow_side import DROP, PATIENCE, api_fixture, down_fixture, finish, shell_fixture  # noqa: F401

ASK = "decide", "Publish?", "--option", "Publish", "--option", "Hold"


def test_asking_without_waiting_prints_the_id(shell, api):
    details = "--recommend", "Hold", "--why", "typos", "--blocks", "the post", "--kind", "preference"
    done = shell.pulse(*ASK, *details, "--subject", "drafts", "--id", "d1", "--expires", "2099-01-01T00:00Z")
    assert (done.returncode, done.stdout) == (0, "d1\n")
    assert api.posted("/decisions") == [
        {
            "id": "d1",
            "question": "Publish?",
            "options": ["Publish", "Hold"],
            "recommend": "Hold",
            "why": "typos",
            "blocks": "the post",
            "kind": "preference",
            "subject": "drafts",
            "expires_at": "2099-01-01T00:00:00+00:00",
        }
    ]


def test_an_expiry_can_be_a_duration(shell, api):
    shell.pulse(*ASK, "--expires", "2w")
    assert (datetime.fromisoformat(api.posted("/decisions")[0]["expires_at"]) - datetime.now(UTC)).days == 13


@pytest.mark.parametrize(
    ("flags", "answer", "code", "printed"),
    [
        (["--wait"], {"option": "Hold"}, 0, "Hold"),
        (["--wait", "--expect", "Publish"], {"option": "Publish"}, 0, "Publish"),
        (["--expect", "Publish"], {"option": "Hold"}, 1, "Hold"),
        (["--wait"], {"refused": True}, 1, "Refused"),
        (["--expect", "Publish"], {"text": "Publish"}, 1, "Publish"),
    ],
)
def test_only_a_chosen_option_lets_the_work_go_on(shell, api, flags, answer, code, printed):
    api.answer(**answer, reason="I read it")
    done = shell.pulse(*ASK, *flags)
    assert (done.returncode, done.stdout) == (code, f"{printed}\n")
    assert "I read it" in done.stderr
    assert [each.get("stopped", False) for each in api.posted("/applied")] == [code == 1]


@pytest.mark.parametrize("state", ["expired", "withdrawn"])
def test_a_question_that_ends_unanswered_fails(shell, api, state):
    api.answer(state)
    done = shell.pulse(*ASK, "--wait")
    assert (done.returncode, done.stdout, api.posted("/applied")) == (1, "", [])
    assert state in done.stderr


def test_waiting_outlasts_a_restart(shell, api):
    api.answer("open")
    api.poll_replies.put(DROP)
    api.answer(option="Hold")
    done = shell.pulse(*ASK, "--wait", "--json", "--id", "a/b c")
    assert (done.returncode, json.loads(done.stdout)["answer"]["option"]) == (0, "Hold")
    assert len(api.posted("/decisions")) == len(api.posted("/a%2Fb%20c/applied")) == 1


def test_waiting_starts_while_pulse_is_down(shell, api):
    api.fault = 503, ""
    process = shell.start("pulse", *ASK, "--wait")
    assert "Trying again" in process.stderr.readline()
    api.fault = None
    api.answer(option="Hold")
    assert finish(process).returncode == 0


@pytest.mark.parametrize("flags", [[], ["--wait", "--expires", "2020-01-01T00:00Z"]])
def test_a_question_that_cannot_be_asked_fails(shell, down, flags):
    done = shell.pulse(*ASK, *flags, **down)
    assert done.returncode == 1
    assert "not answering" in done.stderr


@pytest.mark.parametrize("flags", [["--expect", "publish"], ["--expect", ""], ["--expires", "soon"]])
def test_a_bad_flag_is_refused_before_asking(shell, api, flags):
    done = shell.pulse(*ASK, *flags)
    assert (done.returncode, api.requests) == (1, [])
    assert flags[0] in done.stderr


@pytest.mark.parametrize(
    ("number", "flags", "withdrawals"),
    [(signal.SIGINT, [], 1), (signal.SIGTERM, [], 1), (signal.SIGINT, ["--id", "d1"], 0)],
)
def test_giving_up_withdraws_a_question_that_nobody_could_resume(shell, api, number, flags, withdrawals):
    process = shell.start("pulse", *ASK, "--wait", *flags)
    api.polls.get(timeout=PATIENCE)
    process.send_signal(number)
    assert (finish(process).returncode, len(api.posted("/withdraw"))) == (128 + number, withdrawals)
