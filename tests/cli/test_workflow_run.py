import os
import signal
import sys

import pytest

from tests.cli.workflow_side import (  # noqa: F401
    HANG,
    PATIENCE,
    TOKEN,
    api_fixture,
    down_fixture,
    finish,
    shell_fixture,
)
from tests.facts import Mentions

WAITS = "import signal; signal.signal(2, signal.SIG_DFL); print('ready', flush=True); signal.pause()"
COUNTS_INTERRUPTS = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
print("ready", flush=True)
while (number := signal.sigwait([signal.SIGINT, signal.SIGTERM])) == signal.SIGINT:
    print("interrupted", flush=True)
"""
ON_A_TERMINAL = """
import fcntl, os, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execvp(sys.argv[1], sys.argv[1:])
"""


def test_a_run_is_reported_at_its_start_and_end(shell, api):
    process = shell.start("pulse", "run", "--route", "nightly", "--", "cat")
    assert api.run_started.wait(PATIENCE)
    finish(process)
    started, ended = api.posted("/runs")
    assert (started["status"], ended["status"]) == ("started", "succeeded")
    assert all(started[each] == ended[each] for each in ("id", "route", "started_at"))


def test_the_commands_own_words_are_passed_on_as_they_are(shell, api):
    done = shell.pulse("run", "--route", "nightly", "--", "echo", "--route", "--", "a  b")
    assert (done.returncode, done.stdout, done.stderr) == (0, "--route -- a  b\n", "")
    assert (api.ended_run()["route"], api.ended_run()["log"]) == ("nightly", done.stdout)


def test_a_failure_keeps_its_exit_code_and_its_streams_apart(shell, api):
    done = shell.script("echo no login >&2; printf 'caf\\351'; exit 3")
    assert (done.returncode, done.stdout, done.stderr) == (3, "caf\udce9", "no login\n")
    assert (api.ended_run()["status"], api.ended_run()["error"]) == ("failed", "Exit code 3: no login")


def test_streams_that_go_to_one_place_keep_their_order(shell):
    assert (
        shell.run("sh", "-c", "pulse run sh -c 'echo 1 >&2; echo 2; echo 3 >&2' 2>&1").stdout == "1\n2\n3\n"
    )


@pytest.mark.parametrize(("command", "code"), [("no-such-program", 127), ("/dev/null", 126)])
def test_a_command_that_cannot_start_is_a_failed_run(shell, api, command, code):
    assert shell.pulse("run", "--", command).returncode == code
    assert command in api.ended_run()["error"]


def test_metric_and_cost_lines_are_read(shell, api):
    shell.script(
        r"echo METRIC: a=1 b=2; echo 'COST: $0.1'; printf '\033[1mMETRIC: a = 3\033[0m\r\nCOST: 0.2\n';"
        "echo not a METRIC: a=9; printf 'METRIC: c=4'"
    )
    assert [(each["metric"], each["value"]) for each in api.readings()] == [
        ("a", 1),
        ("a", 3),
        ("b", 2),
        ("c", 4),
    ]
    assert {reading["run"] for reading in api.readings()} == {api.ended_run()["id"]}
    assert api.ended_run()["cost_usd"] == 0.3


@pytest.mark.parametrize(
    "line",
    ["METRIC: a=6,490", "METRIC: a=6 490", "METRIC: a=", "METRIC: misspelt=1", "COST: -1", "COST: nan"],
)
def test_a_bad_line_is_told_and_costs_nothing_else(shell, api, line):
    done = shell.script(f"echo {line}; echo METRIC: b=2")
    assert (done.returncode, done.stderr.count("pulse: "), api.values()) == (0, 1, [2])
    assert "cost_usd" not in api.ended_run()


def test_a_line_cut_off_by_a_kill_is_no_reading(shell, api):
    assert shell.script("printf 'METRIC: a=64'; kill -KILL $$").returncode == 137
    assert (api.values(), api.ended_run()["status"]) == ([], "failed")


def test_a_report_from_inside_joins_the_run_wherever_it_is_made(shell, api):
    (shell.folder / ".env").write_text(f"PULSE_TOKEN={TOKEN}\n")
    shell.script("mkdir sub; cd sub; pulse report a=1", PULSE_TOKEN="")
    assert api.readings()[0]["run"] == api.ended_run()["id"]


def test_the_log_is_the_tail_with_secrets_masked(shell, api):
    done = shell.script("seq 200000; echo $SHOP_API_KEY $PULSE_TOKEN; exit 1", SHOP_API_KEY="opensesame")
    run = api.ended_run()
    assert done.stdout.endswith(f"200000\nopensesame {TOKEN}\n")
    assert len(run["log"]) == 10_000
    assert run["log"].endswith("200000\n[masked] [masked]\n")
    assert run["error"] == "Exit code 1: [masked] [masked]"


def test_a_secret_across_the_start_of_the_log_is_masked(shell, api):
    shell.script("printf '%s %9980s' $PULSE_TOKEN .")
    assert api.ended_run()["log"].startswith("[masked] ")


@pytest.mark.parametrize(
    "setting", [{"PULSE_TOKEN": ""}, {"PULSE_TOKEN": "wrong"}, {"PULSE_URL": "nonsense"}]
)
def test_a_wrong_setting_is_told_once_and_stops_nothing(shell, setting):
    done = shell.script("echo ran", **setting)
    assert (done.returncode, done.stdout, done.stderr.count("pulse: ")) == (0, "ran\n", 1)


def test_a_run_while_pulse_is_down_is_reported_later(shell, api, down):
    assert shell.script("echo METRIC: a=1; exit 4", **down).returncode == 4
    shell.pulse("run", "true")
    ends = [run["status"] for run in api.posted("/runs") if run["status"] != "started"]
    assert ends == ["failed", "succeeded"]
    assert api.values() == [1]


def test_a_runs_end_does_not_wait_behind_readings_that_pulse_put_off(shell, api):
    usual = api.reply_to
    api.reply_to = lambda *sent: (429, {"error": "Slow."}) if sent[1] == "/v1/readings" else usual(*sent)
    assert shell.script("echo METRIC: a=1; exit 3").returncode == 3
    assert api.ended_run()["status"] == "failed"
    api.reply_to = usual
    shell.pulse("context", "--json")
    assert api.values() == [1]


def test_the_command_does_not_wait_for_a_hung_pulse(shell, api):
    api.fault = HANG
    process = shell.start("sh", "-c", "pulse run echo ran 2>&1")
    assert finish(process).stdout == Mentions("ran\npulse:", "not answering")
    assert '"succeeded"' in max(shell.spool.glob("*/*.json")).read_text()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, -2)])
def test_a_signal_reaches_the_command(shell, api, number, code):
    process = shell.start("pulse", "run", sys.executable, "-c", WAITS)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(number)
    assert (finish(process).returncode, api.ended_run()["status"]) == (code, "interrupted")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who sent a signal")
def test_ctrl_c_reaches_the_command_once(shell):
    keyboard, terminal = os.openpty()
    command = "pulse", "run", sys.executable, "-c", COUNTS_INTERRUPTS
    process = shell.start(sys.executable, "-c", ON_A_TERMINAL, *command, stdin=terminal)
    assert process.stdout.readline() == "ready\n"
    os.write(keyboard, b"\x03")
    assert process.stdout.readline() == "interrupted\n"
    process.terminate()
    assert finish(process).stdout == ""
    os.close(keyboard)
    os.close(terminal)


def test_an_ignored_signal_stays_ignored(shell):
    assert shell.run("nohup", "pulse", "run", "sh", "-c", "kill -HUP $$; echo alive").stdout == "alive\n"


def test_a_reader_that_leaves_ends_the_command(shell, api):
    assert shell.run("sh", "-c", "pulse run yes | head -1").stdout == "y\n"
    assert "signal 13" in api.ended_run()["error"]


def test_closed_streams_stop_nothing(shell, api):
    assert shell.run("sh", "-c", "pulse run true >&- 2>&-").returncode == 0
    assert api.ended_run()["status"] == "succeeded"


def test_what_the_command_leaves_running_is_neither_waited_for_nor_cut_off(shell):
    process = shell.start("pulse", "run", "sh", "-c", "exec 3<&0; (read word <&3; echo $word) &")
    assert process.wait(timeout=60) == 0
    assert process.communicate("later\n")[0] == "later\n"
