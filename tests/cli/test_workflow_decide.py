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
    [
        (signal.SIGINT, [], 1),
        (signal.SIGTERM, [], 1),
        (signal.SIGHUP, [], 1),
        (signal.SIGINT, ["--id", "d1"], 0),
    ],
)
def test_giving_up_withdraws_a_question_that_nobody_could_resume(shell, api, number, flags, withdrawals):
    process = shell.start("pulse", *ASK, "--wait", *flags)
    api.polls.get(timeout=PATIENCE)
    process.send_signal(number)
    assert (finish(process).returncode, len(api.posted("/withdraw"))) == (128 + number, withdrawals)


@pytest.mark.parametrize(("start", "newline"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_a_draft_is_written_back_as_approved_and_as_it_was_saved(shell, api, tmp_path, start, newline):
    (draft := tmp_path / "post.md").write_bytes(start + "Héron".encode() + newline)
    (chart := tmp_path / "chart.png").write_bytes(b"\x89PNG")
    api.answer(option="Publish", draft="Egret\nflies\n")
    team = (
        "--attach",
        str(chart),
        "--approver",
        "U1",
        "--approver",
        "U2",
        "--quorum",
        "2",
        "--effect",
        "spend",
    )
    assert shell.pulse(*ASK, "--draft", str(draft), *team).returncode == 0
    [asked] = api.posted("/decisions")
    assert (asked["draft"], asked["approvers"], asked["quorum"]) == ("Héron\n", ["U1", "U2"], 2)
    assert asked["attachments"] == [{"name": "chart.png", "content": "iVBORw=="}]
    assert asked["options"][0] == {"label": "Publish", "effect": "spend"}
    assert draft.read_bytes() == start + newline.join([b"Egret", b"flies", b""])


def test_a_refusal_leaves_the_draft_alone(shell, api, tmp_path):
    (draft := tmp_path / "post.md").write_text("Heron")
    api.answer(refused=True)
    assert (shell.pulse(*ASK, "--draft", str(draft)).returncode, draft.read_text()) == (1, "Heron")


@pytest.mark.parametrize(
    ("flag", "content", "why"),
    [
        ("--draft", None, "cannot be read"),
        ("--draft", b" \n", "empty"),
        ("--draft", "Héron".encode("utf-16"), "not UTF-8"),
        ("--draft", "Héron".encode("cp1252"), "not UTF-8"),
        ("--draft", "é".encode() * 20_001, "over 20,000"),
        ("--attach", None, "cannot be attached"),
        ("--attach", b"x" * (5 * 1024**2 + 1), "over 5 MB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_will_not_do_is_refused_before_anyone_is_asked(shell, api, tmp_path, flag, content, why):
    if content:
        (tmp_path / "file").write_bytes(content)
    done = shell.pulse(*ASK, flag, str(tmp_path / "file"))
    assert done.returncode == 1 and why in done.stderr and api.requests == []
