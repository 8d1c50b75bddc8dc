"""What a step's owner sees of its variables and its confinement."""

import sys

import pytest

from jobs.commands.confinement import Means, advice
from tests.agent.kit import newsletter, step
from tests.work.kit import with_steps
from tests.work.test_confinement import Machine


async def test_a_plain_variable_is_not_masked_in_the_link_of_a_steps_question(world, monkeypatch):
    monkeypatch.setenv("SITE", "https://blog.example.com")
    asks = 'pulse decide "Publish $SITE/drafts/7?" --option Yes --blocks posting'
    await newsletter(world, **with_steps(draft=step("run", asks, env={"SITE": "${SITE}"})))
    await world.say("run drafts")
    assert "https://blog.example.com/drafts/7" in world.stored()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux confines steps.")
def test_a_step_that_landlock_hinders_is_pointed_to_the_doctor(tmp_path, monkeypatch):
    printed = Machine(tmp_path, monkeypatch, "in HOME").run(Means.LANDLOCK, "mkdir $HOME/.cache 2>&1")
    assert "`pulse doctor`" in advice(Means.LANDLOCK, printed)
    assert not advice(Means.LANDLOCK, "No login")
    assert not advice(Means.NONE, printed)
