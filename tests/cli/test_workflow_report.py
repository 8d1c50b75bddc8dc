import json

import pytest

from tests.cli.workflow_side import (  # noqa: F401
    DROP,
    HANG,
    OTHER_TOKEN,
    TOKEN,
    api_fixture,
    down_fixture,
    finish,
    shell_fixture,
)
from tests.facts import Mentions


def test_readings_are_sent_with_an_id_and_a_time(shell, api):
    done = shell.pulse("report", "a=6490", "b=-0.5", "c=1e3", "d= 7\n", "--action", "post", "--json")
    assert json.loads(done.stdout) == {"stored": 4, "repeated": 0, "warnings": [], "spooled": False}
    assert api.values() == [6490, -0.5, 1000, 7]
    assert len({reading["id"] for reading in api.readings()}) == 4
    assert all(reading["at"] and reading["action"] == "post" for reading in api.readings())


@pytest.mark.parametrize(
    "bad", ["b=6,490", "b=6 490", "b=1_0", "b=nan", "b=inf", "b=1e999", "b=", "b=5%", "b", "=1", "a=2"]
)
def test_a_doubtful_reading_is_refused_with_the_rest(shell, api, bad):
    done = shell.pulse("report", "a=1", bad)
    assert (done.returncode, done.stderr.count("\n"), api.requests) == (1, 1, [])


def test_could_not_measure_has_a_reason_and_no_value(shell, api):
    shell.pulse("report", "a", "--unavailable", "hunter22 expired", SITE_PASSWORD="hunter22")
    (reading,) = api.readings()
    assert reading["unavailable"] == "[masked] expired"
    assert "value" not in reading


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("2026-03-01", "2026-03-01"),
        ("2026-03-01T09:00:00Z", "2026-03-01T09:00:00+00:00"),
        ("2026-03-01 09:00", "2026-03-01T07:00:00+00:00"),
    ],
)
def test_a_stated_time_identifies_the_reading(shell, api, typed, sent):
    shell.pulse("report", "a=1", "--at", typed, TZ="EET-2")
    assert api.readings() == [{"metric": "a", "value": 1, "at": sent}]


@pytest.mark.parametrize("at", ["yesterday", "2026-02-30", "1801011200000", "1801011200", ""])
def test_a_bad_time_is_refused(shell, api, at):
    assert "--at" in shell.pulse("report", "a=1", "--at", at).stderr
    assert not api.requests


def test_one_id_serves_several_readings(shell, api):
    shell.pulse("report", "a=1", "--id", "x")
    shell.pulse("report", "a=1", "b=2", "--id", "y")
    assert [reading["id"] for reading in api.readings()] == ["x", "y:a", "y:b"]


def test_warnings_and_refusals_are_passed_on(shell):
    warned, refused = shell.pulse("report", "a=0"), shell.pulse("report", "misspelt=1")
    assert (warned.returncode, warned.stderr) == (0, "pulse: That looks suspect.\n")
    assert (refused.returncode, refused.stderr) == (1, Mentions("misspelt", "use subscribers"))


def test_reports_made_while_pulse_is_down_arrive_later_in_order(shell, api, down):
    for value in (1, 2, 3):
        done = shell.pulse("report", f"a={value}", "--json", **down)
        assert json.loads(done.stdout)["spooled"]
    kept = [json.loads(file.read_text())[1][0] for file in sorted(shell.spool.glob("*/*.json"))]
    shell.pulse("report", "a=4")
    shell.pulse("report", "a=5")
    assert api.values() == [1, 2, 3, 4, 5]
    assert api.readings()[:3] == kept


@pytest.mark.parametrize(
    "fault", [HANG, DROP, (503, ""), (429, {"error": "Slow."}), (200, "<html>"), (404, "")]
)
def test_a_passing_fault_loses_nothing(shell, api, fault):
    api.fault = fault
    done = shell.pulse("report", "a=1")
    assert done.returncode == 0
    assert "is kept" in done.stderr
    api.fault = None
    shell.pulse("context", "--json")
    assert api.values() == [1]


def test_the_spool_is_private_and_holds_no_token(shell, down):
    shell.script("echo $PULSE_TOKEN", **down)
    (folder,) = shell.spool.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert {file.stat().st_mode & 0o777 for file in folder.glob("*.json")} == {0o600}
    assert not any(TOKEN in f"{file}{file.read_text()}" for file in folder.iterdir())


def test_a_waiting_report_never_goes_to_another_workflow(shell, api, down):
    shell.pulse("report", "a=1", **down)
    shell.pulse("report", "a=2", PULSE_TOKEN=OTHER_TOKEN)
    shell.pulse("report", "a=3")
    sent = [(token, body[0]["value"]) for token, _, body in api.requests]
    assert sent == [(OTHER_TOKEN, 2), (TOKEN, 1), (TOKEN, 3)]


def test_concurrent_commands_send_each_report_once(shell, api, down):
    for values, settings in ((range(1, 6), down), (range(6, 11), {})):
        for process in [shell.start("pulse", "report", f"a={value}", **settings) for value in values]:
            finish(process)
    assert sorted(api.values()[:5]) == [1, 2, 3, 4, 5]
    assert sorted(api.values()[5:]) == [6, 7, 8, 9, 10]


def test_a_refused_or_damaged_report_does_not_block_the_rest(shell, api, down):
    for reading in ("a=1", "misspelt=2", "a=3"):
        shell.pulse("report", reading, **down)
    min(shell.spool.glob("*/*.json")).write_text("{")
    done = shell.pulse("report", "a=4")
    assert (done.returncode, done.stderr.count("set aside"), api.values()) == (0, 2, [3, 4])


def test_a_report_that_cannot_be_kept_is_a_failure(shell, down):
    (shell.folder / "file").touch()
    done = shell.pulse("report", "a=1", PULSE_SPOOL="file", **down)
    assert done.returncode == 1
    assert "set PULSE_SPOOL" in done.stderr


def test_a_cut_address_is_marked_so_that_it_is_no_link(shell):
    assert shell.pulse("report", f"a=https://example.com/{'a' * 80}").stderr == Mentions(
        "aaa…'", "not a plain"
    )
