"""The benchmark still runs, and still covers every way in. Its figures are not looked at."""

import subprocess
import sys

import pytest

from tests.operating.machine import ROOT

pytestmark = [pytest.mark.sqlite, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def test_the_benchmark_times_every_way_in():
    command = [sys.executable, "-m", "benchmarks.speed", "--brief", "--seed=1"]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stderr
    for trouble in ("overdue", "failing", "stuck"):
        assert f"| 40 {trouble} goals to alarms queued |" in ended.stdout
    assert "| Failed pings, 5 goals on PostgreSQL, three replicas |" in ended.stdout
    assert "| Word: status † |" in ended.stdout
