"""The measuring script breaks, and Pulse, its QA, the owner and a Builder get it measuring again."""

import sys
from datetime import timedelta

from tests.agent.kit import RISING, TARGET
from tests.model.scripts import call, say

MEASURE = """import json
print("METRIC: subscribers=%d" % json.load(open("stats.json"))["subs"])
"""
# It knows of the fault only from what Pulse tells it.
BUILDER = """import json, pathlib, re, sys
missing = re.search(r"KeyError: '(\\w+)'", sys.stdin.read())[1]
[present] = json.load(open("stats.json"))
script = pathlib.Path("measure.py")
script.write_text(script.read_text().replace(f'"{missing}"', f'"{present}"'))
print(f"measure.py now reads {present}.")
"""


async def test_a_broken_script_is_mended_by_the_builder(model, world):
    folder = world.home / "substack"
    folder.mkdir()
    for name, text in {"measure.py": MEASURE, "builder.py": BUILDER, "stats.json": '{"subs": 6500}'}.items():
        (folder / name).write_text(text)
    letter = await world.goal(
        metrics=TARGET,
        steps={"measure": {"command": [sys.executable, "measure.py"], "effect": "run"}},
        routes={"daily": ["measure"]},
        schedules=[{"cron": "0 7 * * *", "route": "daily"}],
        builder={"command": [sys.executable, "builder.py"]},
    )
    await letter.history(RISING)
    await world.wait(days=1)
    assert (await letter.status())["value"] == 6500

    (folder / "stats.json").write_text('{"subscribers": 6560}')
    model.on("failed_run", call("ask_qa", task="Why does measure fail?"), say("I asked QA."))
    model.on(
        "qa",
        call("read", what="run", name="2"),
        call("ask_builder", kind="fix", text="measure.py reads a key that was renamed.", why="It fails."),
        say("A key was renamed. The fix waits for the owner."),
    )
    await world.wait(days=2)
    assert "KeyError" in model.asked("qa")[1].result
    assert await letter.alarms() == ["failing"]
    assert (folder / "measure.py").read_text() == MEASURE

    card = next(each for each in world.news() if "Accept" in each.buttons)
    assert "goes to the Builder" in card.shown
    model.on("plan_review", call("conclude", outcome="sound", summary="The fix leaves the plan whole."))
    await world.click(card, "Accept")
    assert '["subscribers"]' in (folder / "measure.py").read_text()
    assert "Applied: The Builder made the fix: measure.py now reads subscribers." in card.shown
    assert "The Builder made the fix" in model.turns("plan_review")[-1].opening

    await world.wait(days=1)
    assert (await letter.status())["value"] == 6560
    assert await letter.alarms() == []
    assert len(model.turns("plan_review")) == 2

    model.on("evaluation", call("conclude", outcome="helped", summary="Readings arrive again."))
    await world.wait(days=7, step=timedelta(hours=12))
    log = (await world.command("log substack")).shown
    assert "The Builder made the fix" in log
    assert "It helped: Readings arrive again." in log
