"""Labels, as a workflow gives them: to `pulse report`, and in its METRIC lines."""

import sys

import pytest

from pulse.command_output import STDOUT, Output
from tests.cli.workflow_side import api_fixture, shell_fixture  # noqa: F401
from tests.facts import Mentions


def printed(line):
    complaints = []
    output = Output(lambda: ["hunter22"], complaints.append)
    output.add(STDOUT, f"METRIC: {line}\n".encode())
    return [(name, value, labels) for name, value, _, labels in output.readings], complaints


def test_a_report_takes_labels_for_all_its_readings_and_for_each(shell, api):
    shell.pulse("report", "a{plan=pro}=1", "a{plan=free}=2", "--label", "Channel=a=b", "--id", "x")
    assert [each["labels"] for each in api.readings()] == [
        {"channel": "a=b", "plan": "pro"},
        {"channel": "a=b", "plan": "free"},
    ]
    assert len({each["id"] for each in api.readings()}) == 2


def test_a_report_with_an_empty_label_is_refused(shell, api):
    done = shell.pulse("report", "a=1", "--label", "channel=")
    assert (done.returncode, done.stderr, api.requests) == (1, Mentions("channel", "no value"), [])


def test_a_faulty_label_costs_a_run_neither_its_outcome_nor_its_other_readings(shell, api):
    shell.pulse("run", "--", sys.executable, "-c", "print('METRIC: a{channel}=1 a{channel=ads}=2')")
    assert [(each["value"], each["labels"]) for each in api.readings()] == [(2, {"channel": "ads"})]
    ended = api.ended_run()
    assert (ended["status"], ended["warnings"]) == ("succeeded", [Mentions("channel=reddit")])


@pytest.mark.parametrize(
    ("subject", "labels"),
    [
        ("a{}", {}),
        ("a {Channel = Hacker News, at=home,}", {"channel": "Hacker News", "at": "home"}),
        ('a{plan="Pro, x={1}",who=O\'Neil}', {"plan": "Pro, x={1}", "who": "O'Neil"}),
        ("a{who='hunter22'}", {"who": "[masked]"}),
    ],
)
def test_a_line_has_labels_in_braces(subject, labels):
    assert printed(f"b=2 {subject}=1 at=2027-01-01") == ([("b", 2, {}), ("a", 1, labels)], [])


@pytest.mark.parametrize(
    "reading", ["a{x=1=2", 'a{x="1}=2', "a{x=1}", "a{x=1} 2", "a{x=1,X=2}=2", "a{x=1}y=2"]
)
def test_a_reading_whose_labels_are_unclear_is_left_out_with_a_word(reading):
    readings, [_] = printed(reading)
    assert readings == []
