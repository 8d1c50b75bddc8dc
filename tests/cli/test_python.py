"""`import pulse` in a program of its own, against a Pulse that may be down, slow or wrong."""

import signal
import sys
from textwrap import dedent

import pytest

from tests.cli.test_workflow_main import CLIENT
from tests.cli.workflow_side import (  # noqa: F401
    HANG,
    PATIENCE,
    api_fixture,
    down_fixture,
    finish,
    shell_fixture,
)
from tests.facts import Mentions

ASK = '"Publish?", ["Publish", "Hold"]'


def start(shell, program, **env):
    (shell.folder / "job.py").write_text(f"import asyncio, sys, pulse\n{dedent(program)}")
    return shell.start(sys.executable, "job.py", **env)


def python(shell, program, **env):
    done = finish(start(shell, program, **env))
    assert done.returncode == 0, done.stderr
    return done


def ends(api):
    return [run for run in api.posted("/runs") if run["status"] != "started"]


def test_importing_it_loads_nothing_more(shell):
    program = "import sys; before = set(sys.modules); import pulse; print(*set(sys.modules) - before)"
    assert shell.run(sys.executable, "-S", "-c", program, PYTHONPATH=str(CLIENT)).stdout == "pulse\n"


def test_a_report_takes_any_name_number_day_and_labels(shell, api):
    program = """
        from datetime import date
        from decimal import Decimal
        from fractions import Fraction
        print(pulse.report({"open-rate": Decimal("0.41"), "at": Fraction(1, 2)}, subscribers=6490))
        pulse.report(sales=12, at=date(2026, 3, 1), labels={"Channel": "reddit", "week": date(2026, 2, 23)})
        pulse.report("sales", unavailable="hunter22 expired", at="2026-03-02")
    """
    assert python(shell, program, SITE_PASSWORD="hunter22").stdout == "True\n"
    first, *dated = api.posted("/readings")
    assert {each["metric"]: each["value"] for each in first} == {
        "open-rate": 0.41,
        "at": 0.5,
        "subscribers": 6490,
    }
    labels = {"channel": "reddit", "week": "2026-02-23"}
    assert dated == [
        [{"metric": "sales", "value": 12, "at": "2026-03-01", "labels": labels}],
        [{"metric": "sales", "unavailable": "[masked] expired", "at": "2026-03-02"}],
    ]


def test_what_is_no_reading_is_an_error_and_nothing_is_sent(shell, api):
    calls = {
        "a=1, b=None": ("TypeError", "b is None", "unavailable="),
        "b=True": ("TypeError", "b is True", "1 or 0"),
        "b='7'": ("TypeError", "not a number"),
        "b=float('nan')": ("ValueError", "b is nan", "unavailable="),
        "b=Decimal('sNaN')": ("ValueError", "not a finite"),
        "b=10**400": ("ValueError", "not a finite"),
        "'b', 5": ("TypeError", "subscribers=6490"),
        "'b'": ("TypeError", "b has no value"),
        "b=0, unavailable='down'": ("TypeError", "no values"),
        "{'b': 1}, b=2": ("ValueError", "twice"),
        "b=1, at='yesterday'": ("ValueError", "not a date"),
        "b=1, labels={'plan': float('nan')}": ("ValueError", "plan has no value"),
    }
    program = f"""
        from decimal import Decimal
        for call in {list(calls)}:
            try:
                eval(f"pulse.report({{call}})")
            except Exception as error:
                print(type(error).__name__, error)
    """
    assert python(shell, program).stdout.splitlines() == [Mentions(*said) for said in calls.values()]
    assert api.requests == []


@pytest.mark.parametrize(
    ("setting", "said"), [({"PULSE_TOKEN": ""}, "is not set"), ({"PULSE_TOKEN": "wrong"}, "token is unknown")]
)
def test_a_wrong_token_is_told_and_the_job_goes_on(shell, setting, said):
    done = python(shell, "with pulse.run('nightly'): print(pulse.report(a=1))", **setting)
    assert (done.stdout, said in done.stderr) == ("False\n", True)


def test_each_report_that_was_only_kept_says_so_and_arrives_later(shell, api, down):
    done = python(shell, "print(pulse.report(a=1), pulse.report(a=2))", **down)
    assert (done.stdout, done.stderr.count("has not reached Pulse")) == ("False False\n", 2)
    assert python(shell, "pulse.report(a=3)").stderr == ""
    assert api.values() == [1, 2, 3]


def test_a_loop_of_reports_does_not_ask_a_hung_pulse_each_time(shell, api):
    api.fault, usual, asked = HANG, api.reply_to, []
    api.reply_to = lambda *sent: asked.append(sent) or usual(*sent)
    python(shell, "for value in range(5): pulse.report(a=value)")
    assert (len(asked), len(list(shell.spool.glob("*/*.json")))) == (1, 5)


def test_a_refused_report_is_a_warning_of_its_run(shell, api):
    done = python(shell, "with pulse.run(): pulse.report(misspelt=1); pulse.report(a=2)")
    assert done.stderr == Mentions("misspelt", "not stored", "use subscribers")
    assert (api.values(), api.ended_run()["warnings"]) == ([2], [Mentions("misspelt", "not stored")])


def test_an_exception_is_reported_masked_and_raised_again(shell, api):
    program = """
        @pulse.run("nightly")
        def fetch_feed():
            raise OSError("no login with hunter22 for \\udc80")
        try:
            fetch_feed()
        except OSError as error:
            print(fetch_feed.__name__, "hunter22" in str(error))
    """
    assert python(shell, program, SITE_PASSWORD="hunter22").stdout == "fetch_feed True\n"
    run = api.ended_run()
    assert (run["route"], run["status"]) == ("nightly", "failed")
    assert run["error"] == "OSError: no login with [masked] for ?"
    assert run["log"].startswith("Traceback") and "in fetch_feed" in run["log"]
    assert "hunter22" not in run["log"]


def test_how_a_block_is_left_is_how_its_run_ends(shell, api):
    program = """
        for way in SystemExit(0), SystemExit(), SystemExit(3), SystemExit("No feed"), KeyboardInterrupt():
            try:
                with pulse.run():
                    raise way
            except BaseException as error:
                assert error is way
    """
    python(shell, program)
    assert [(run["status"], run.get("error")) for run in ends(api)] == [
        ("succeeded", None),
        ("succeeded", None),
        ("failed", "Exit code 3"),
        ("failed", "No feed"),
        ("interrupted", "KeyboardInterrupt"),
    ]


def test_readings_join_the_run_of_their_own_thread_or_task(shell, api):
    program = """
        import threading
        both = threading.Barrier(2)
        def in_thread(name):
            with pulse.run(name):
                both.wait()
                pulse.report({name: 1})
        threads = [threading.Thread(target=in_thread, args=[name]) for name in "ab"]
        [each.start() for each in threads], [each.join() for each in threads]

        async def in_task(name, mine, other):
            mine.set()
            await other.wait()
            pulse.report({name: 1})
        async def main():
            c, d = asyncio.Event(), asyncio.Event()
            await asyncio.gather(pulse.run("c")(in_task)("c", c, d), pulse.run("d")(in_task)("d", d, c))
        asyncio.run(main())
        pulse.report(outside=1)
    """
    python(shell, program, PULSE_RUN="around")
    ids = {run["route"]: run["id"] for run in ends(api)}
    assert {each["metric"]: each["run"] for each in api.readings()} == ids | {"outside": "around"}
    assert len(set(ids.values())) == 4


@pytest.mark.parametrize(
    ("state", "answer", "printed"),
    [
        ("answered", {"option": "Publish"}, "True Publish"),
        ("answered", {"option": "Hold"}, "False Hold"),
        ("answered", {"text": "Publish"}, "False None"),
        ("answered", {"refused": True}, "False None"),
        ("applied", {"option": "Publish"}, "False None"),
        ("expired", {}, "False None"),
    ],
)
def test_a_decision_is_true_only_for_a_fresh_choice_of_the_expected_option(
    shell, api, state, answer, printed
):
    api.answer(state, **answer)
    program = f"decision = pulse.decide({ASK}, expect='Publish'); print(bool(decision), decision.option)"
    assert python(shell, program).stdout == f"{printed}\n"


def test_a_slip_that_would_pass_for_an_approval_is_an_error(shell, api):
    api.answer(option="Hold")
    slips = {
        "bool(decision)": "neither true nor false",
        "decision != 'Hold'": "cannot be compared",
        f"bool(pulse.decide_async({ASK}, expect='Publish'))": "await",
        f"pulse.decide({ASK}, expect='publish')": "not an option",
        "pulse.decide('Publish?', 'Yes')": "a list",
    }
    program = f"""
        decision = pulse.decide({ASK})
        for slip in {list(slips)}:
            try:
                eval(slip)
            except (TypeError, ValueError) as error:
                print(error)
    """
    assert python(shell, program).stdout.splitlines() == [Mentions(said) for said in slips.values()]
    assert len(api.posted("/decisions")) == 1


@pytest.mark.parametrize("wait", [f"pulse.decide({ASK})", f"asyncio.run(pulse.decide_async({ASK}))"])
def test_ctrl_c_withdraws_the_question_and_interrupts_its_run(shell, api, wait):
    process = start(shell, f"try:\n with pulse.run(): {wait}\nexcept KeyboardInterrupt: pass")
    api.polls.get(timeout=PATIENCE)
    process.send_signal(signal.SIGINT)
    assert (finish(process).returncode, len(api.posted("/withdraw"))) == (0, 1)
    assert api.posted("/decisions")[0]["run"] == api.ended_run()["id"]
    assert api.ended_run()["status"] == "interrupted"
