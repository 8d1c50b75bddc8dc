"""The reference map names what is surely missing, and leaves every ordinary plan alone."""

import pytest

from bot.runs.references import all_breaks
from bot.spec import WorkflowSpec

TRUE = {"command": ["true"]}
HOOK = {"webhook": "https://n8n.example.com/draft"}


def runs(*command, **more):
    return {"command": list(command)} | more


def handing(produced, needed):
    return {"steps": {"a": TRUE | {"produces": [produced]}, "b": TRUE | {"needs": [needed]}}}


def alone(step):
    return {"steps": {"a": step}}


def after(earlier, step):
    return {"steps": {"a": earlier, "b": step}}


TOO_LATE = after(TRUE | {"needs": ["x"]}, TRUE | {"produces": ["x"]})
WHOLE = {
    "a script in the folder": alone(runs("sh", "kept.sh")),
    "an output named like a script": alone(runs("sh", "-c", "echo > made.sh")),
    "an option that ends like a script": alone(runs("sh", "--rcfile=x.sh")),
    "a program in a secret": alone(runs("${TOOL}", "x.py")),
    "a PATH with a secret": alone(runs("tool", env={"PATH": "${HOME}/bin"})),
    "a program on the step's own PATH": alone(runs("tool", env={"PATH": "bin"})),
    "a shell script on the PATH": alone(runs("/bin/sh", "tool.sh", env={"PATH": "bin"})),
    "a program that is declared": after(TRUE | {"produces": ["app"]}, runs("./app")),
    "a program that is compiled": after(runs("true", "-o", "app"), runs("./app")),
    "a program that is installed": after(runs("sh", "-c", "pip install dbt-x"), runs("dbt-x")),
    "a script that is made executable": after(runs("chmod", "+x", "kept.sh"), runs("./kept.sh")),
    "a virtualenv that is made": after(TRUE, runs(".venv/bin/python", "-m", "x")),
    "a virtualenv on the PATH": after(TRUE, runs("dbt-x", env={"PATH": ".venv/bin:/usr/bin"})),
    "a checkout": after(TRUE, runs("sh", "checkout/run.sh")),
    "the same file, spelt otherwise": handing("./out/stats.json", "out/stats.json"),
    "a file in a folder": handing("out/", "out/stats.json"),
    "the folder of a file": handing("out/stats.json", "out"),
    "a file of a pattern": handing("drafts/*.md", "drafts/monday.md"),
    "a pattern of a file": handing("drafts/monday.md", "drafts/*.md"),
    "a file of a template": handing("report-{date}.csv", "report-latest.csv"),
    "a thing that is no file": handing("The draft", "the draft"),
    "a file that is kept": alone(TRUE | {"needs": ["kept.sh"]}),
    "a pattern that is kept": alone(TRUE | {"needs": ["bin/*.sh"]}),
    "an address": alone(TRUE | {"needs": ["https://example.com/feed.xml"]}),
    "a secret": alone(TRUE | {"needs": ["${LOGIN}"]}),
    "its own state": alone(TRUE | {"needs": ["seen.json"], "produces": ["seen.json"]}),
    "a step that runs before and after": TOO_LATE | {"routes": {"r": ["b", "a", "b"]}},
    "an input from another route": TOO_LATE | {"routes": {"r": ["a", "b"], "other": ["b"]}},
    "state that is kept elsewhere": after(HOOK | {"needs": ["x"]}, HOOK | {"produces": ["x"]}),
    "a metric in other letters": alone(TRUE | {"measures": ["Subscribers"]}),
    "an external schedule": alone(TRUE)
    | {"schedules": [{"cron": "0 3 * * *", "route": "x", "external": True}]},
    "only names for reported runs": {"steps": {}, "routes": {"r": ["x"]}},
}
BROKEN = {
    "runs gone.sh, which is not in the workflow’s folder": alone(runs("sh", "gone.sh")),
    "The step b runs gone.sh": after(runs("sh", "kept.sh"), runs("sh", "gone.sh")),
    "runs bin/gone, which is not there": after(TRUE, runs("bin/gone")),
    "runs .venv/bin/python, which is not there": alone(runs(".venv/bin/python")),
    "runs ./kept.sh, which is not executable": alone(runs("./kept.sh")),
    "runs no-such-tool, which is not installed": after(TRUE, runs("no-such-tool")),
    "needs stats.json, which no step produces": handing("stat.json", "stats.json"),
    "needs out/a.csv, which no step produces": handing("out/*.json", "out/a.csv"),
    "needs x, which b produces only after it": TOO_LATE,
    "measures readers, which is not one of the goal’s metrics": alone(TRUE | {"measures": ["readers"]}),
    "The route r names the step x": alone(TRUE) | {"routes": {"r": ["a", "x"]}},
    "A schedule names the route x": alone(TRUE) | {"schedules": [{"cron": "0 3 * * *", "route": "x"}]},
}


def breaks_of(plan, folder):
    (folder / "kept.sh").touch()
    (folder / "bin").mkdir()
    (folder / "bin" / "tool").touch(mode=0o755)
    (folder / "bin" / "tool.sh").touch()
    usual = {"slug": "letter", "owner": "UANA", "metrics": {"subscribers": {}}}
    spec = WorkflowSpec.model_validate(usual | {"routes": {"r": list(plan["steps"])}} | plan)
    return all_breaks(spec, str(folder))


@pytest.mark.parametrize("plan", WHOLE.values(), ids=WHOLE)
def test_an_ordinary_plan_has_no_break(plan, tmp_path):
    assert breaks_of(plan, tmp_path) == []


@pytest.mark.parametrize(("said", "plan"), BROKEN.items(), ids=BROKEN)
def test_what_is_surely_missing_is_named(said, plan, tmp_path):
    [found] = breaks_of(plan, tmp_path)
    assert said in found
