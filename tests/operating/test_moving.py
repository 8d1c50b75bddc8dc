"""`pulse init --from`, with its lines run as cron runs them, and `pulse apply` of several folders."""

import re

from tests.facts import Mentions
from tests.world import ANA, Workflow

CRONTAB = r"""WHO=the world
@daily cd sub && echo "it's #1 for $WHO" '100\%' | tr a-z A-Z > ../out; cat ../out; exit 3 # a comment
@daily sort -r%it's a%b \% c
@daily ls nowhere >> {home}/log 2>&1
"""


async def as_cron(machine, crontab):
    """How each job ended, and what it wrote."""
    variables, ended = {"PATH": "/usr/bin:/bin"}, []
    for line in crontab.splitlines():
        if not line.startswith("@daily "):
            variables |= [line.split("=", 1)]
            continue
        parts = [part.replace("\\%", "%") for part in re.split(r"(?<!\\)%", line.removeprefix("@daily "))]
        (machine.folder / "input").write_text("\n".join(parts[1:]))
        job = await machine.start("sh", "-c", 'exec /bin/sh -c "$0" < input', parts[0], **variables)
        ended.append(await job.ended())
    log = machine.folder / "log"
    written = log.read_text()
    log.unlink()
    return ended, written


async def test_a_moved_crontab_does_what_it_did_and_reports_each_job(world, operator):
    home, old = operator.folder, CRONTAB.format(home=operator.folder)
    (home / "sub").mkdir()
    (home / "old.cron").write_text(old)
    moved = await operator.pulse("init", "jobs", "--owner", ANA, "--from", "old.cron", TZ="Asia/Tokyo")
    assert moved.err == Mentions("3 jobs", "user crontab", "Asia/Tokyo")
    assert [each.name for each in (home / "jobs").iterdir()] == ["workflow.yml"]
    assert "Broken" not in (await operator.pulse("apply", "jobs")).out
    (home / ".env").write_text(settings := (await operator.pulse("token", "jobs")).out)

    before = await as_cron(operator, old)
    assert [(each.code, each.out) for each in before[0]] == [
        (3, "IT'S #1 FOR THE WORLD 100%\n"),
        (0, "it's a\nb % c\n"),
        (2, ""),
    ]
    assert await as_cron(operator, moved.out) == before
    jobs = Workflow(world, home, re.search(r"PULSE_TOKEN=(\S+)", settings)[1], None)
    runs = {each["route"]: each for each in (await jobs.get("/v1/runs"))["runs"]}
    assert {name: run["status"] for name, run in runs.items()} == {
        "echo-sub": "failed",
        "sort": "succeeded",
        "ls-nowhere": "failed",
    }
    assert runs["ls-nowhere"]["error"] == Mentions("Exit code 2", "nowhere")
    assert "already exists" in (await operator.pulse("init", "jobs", "--from", "old.cron")).refusal


async def test_several_folders_are_applied_together_or_not_at_all(machine):
    def write(name, more=""):
        (machine.folder / name).mkdir(exist_ok=True)
        (machine.folder / name / "workflow.yml").write_text(f"slug: {name}\nowner: {ANA}\n{more}")

    write("both", "members: [one, two]")
    write("one", "privat: true")
    refused = await machine.pulse("apply", "both", "one", "two")
    assert (refused.code, refused.err.splitlines()) == (
        1,
        [Mentions("one/workflow.yml", "privat"), Mentions("no two/workflow.yml"), Mentions("None of the 3")],
    )
    write("one")
    write("two")
    applied = (await machine.pulse("apply", "both", "one", "two", "./one/")).out
    assert re.findall(r"^Created (\w+)", applied, re.MULTILINE) == ["both", "one", "two"]
    assert "Broken" not in applied


async def test_a_change_made_in_slack_to_one_goal_stops_the_others_too(world, operator):
    await world.goal("old")
    await world.command("archive old", user=world.settings.pulse_admins[0])
    (world.home / "new").mkdir()
    (world.home / "new/workflow.yml").write_text(f"slug: new\nowner: {ANA}\n")

    assert (await operator.pulse("apply", "new", "old")).err == Mentions("old: ", "archived", "\n", "None")
    forced = (await operator.pulse("apply", "new", "old", "--force")).out
    assert forced == Mentions("Created new") and forced == Mentions("old back")
