"""`pulse import` and `pulse replay`, beside a running Pulse."""

from datetime import date, timedelta

from bot.imports.replay import replay
from bot.spec import WorkflowSpec
from bot.workflows.queries import named, spec_of
from tests.facts import Mentions
from tests.goals.kit import around
from tests.history.kit import counted
from tests.world import ANA, START

STATS = "Day;Free;Paid\n13.03.2024;1.200,5;40\n14.03.2024;1.250;45\n"


async def test_the_operator_is_told_what_is_open_looks_imports_and_takes_it_back(world, operator):
    letter = await world.goal()
    (operator.folder / "stats.csv").write_text(STATS)
    asked = await operator.pulse("import", "substack", "stats.csv")
    assert asked.refusal == Mentions("subscribers", "--column", "Free or Paid")

    command = ("import", "substack", "--column", "free", "stats.csv")
    looked = await operator.pulse(*command, "--dry-run", "--json")
    assert looked.json["readings"] == [
        {"date": "2024-03-13", "value": 1200.5},
        {"date": "2024-03-14", "value": 1250},
    ]
    assert await counted(letter) == []

    assert (await operator.pulse(*command)).out == Mentions("Imported into Substack", "2 days", "subscribers")
    assert (await operator.pulse(*command)).out.startswith("Nothing new")
    assert await counted(letter) == [1200.5, 1250]

    await operator.pulse("import", "substack", "--undo")
    assert await counted(letter) == []


async def test_a_replay_gives_every_day_its_status_and_needs_no_goal(operator):
    rows = [f"2024-03-{day:02},{100 + 10 * day}\n" for day in (*range(1, 21), 26)]
    (operator.folder / "stats.csv").write_text("".join(rows))
    replayed = await operator.pulse("replay", "stats.csv", "--target", "450", "--by", "2024-05-01", "--json")
    days = {each["date"]: each for each in replayed.json["days"]}
    assert (len(days), days["2024-03-01"]["provisional"]) == (26, True)
    assert (days["2024-03-20"]["status"], days["2024-03-20"]["chance"] > 0.5) == ("on_track", True)
    assert (days["2024-03-25"]["status"], days["2024-03-25"]["reading"]) == ("not_measured", None)


async def test_a_replay_names_the_option_that_a_target_lacks(operator):
    replayed = await operator.pulse("replay", "stats.csv", "--target", "450")
    assert replayed.refusal == Mentions("add --by", "--per")


async def test_a_replay_says_each_day_what_the_live_status_said(world):
    aim = {"subscribers": {"target": 400, "by": date(2027, 2, 1)}}
    letter = await world.goal(metrics=aim, no_run_after="off")
    values, live = [100, 112, 125, 133, 147, 0, 150, 151, 149, 152, 150], []
    for value in values:
        await letter.report(value, at=world.now.date())
        status = await letter.status()
        live.append((status["status"], status["chance"]))
        await world.wait(days=1, step=timedelta(days=1))

    spec = await world.pulse.services.database.read(lambda tx: spec_of(named(tx, "substack")))
    days = [(START.date() + timedelta(days=place), value) for place, value in enumerate(values)]
    replayed = [(each.assessment.status, each.assessment.chance) for each in replay(spec, days, START.date())]
    assert replayed == live
    assert len(set(live)) > 2


def test_a_replay_shows_each_alarm_once_on_its_day():
    spec = WorkflowSpec(slug="replay", owner=ANA, metrics={"signups": {"kind": "count"}})
    values = [*around(100), *around(55, 12), *[None] * 5, 56]
    days = [(START.date() + timedelta(days=place), value) for place, value in enumerate(values) if value]
    alarms = [(each.day, *alarm) for each in replay(spec, days, START.date()) for alarm in each.alarms]
    assert alarms == [
        (date(2027, 2, 15), "unusual", Mentions("Signups fell to 58", "a Monday is usually")),
        (date(2027, 3, 1), "stale", Mentions("The last reading")),
    ]
