"""The examples that need no other service installed, against a running Pulse."""

import asyncio
import json
import os
import re
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from tests.connectors.kit import runs_of
from tests.folder.kit import parse

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


async def shell(script, folder, **env):
    """As GitHub runs a step."""
    process = await asyncio.create_subprocess_exec(
        "bash", "-e", "-c", script, cwd=folder, env={"PATH": os.environ["PATH"]} | env
    )
    return await process.wait()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize(
    ("subscribers", "status", "value"),
    [("ada\ngrace\n", "succeeded", 2), ("", "succeeded", 0), (None, "failed", None)],
)
async def test_the_actions_workflow_reports_its_count_and_its_end(world, subscribers, status, value):
    letter = await world.goal()
    _, count, report = YAML().load(EXAMPLES / "github-actions.yml")["jobs"]["nightly"]["steps"]
    if subscribers is not None:
        (letter.folder / "subscribers.txt").write_text(subscribers)
    outputs = letter.folder / "outputs"
    outputs.touch()
    failed = await shell(count["run"], letter.folder, GITHUB_OUTPUT=str(outputs))
    await shell(
        report["run"],
        letter.folder,
        PULSE_URL=world.url,
        PULSE_TOKEN=letter.token,
        RUN="github-7-1",
        SUBSCRIBERS=outputs.read_text().partition("=")[2].strip(),
        JOB_STATUS="failure" if failed else "success",
    )
    [run], [reading] = await runs_of(letter), (await letter.get("/v1/readings"))["readings"]
    assert (run["route"], run["status"], reading["value"]) == ("nightly", status, value)


async def test_the_actions_workflow_reports_its_end_though_its_reading_is_refused(world):
    letter = await world.goal(metrics={"readers": {}})
    *_, report = YAML().load(EXAMPLES / "github-actions.yml")["jobs"]["nightly"]["steps"]
    given = {"RUN": "github-7-1", "SUBSCRIBERS": "2", "JOB_STATUS": "failure"}
    await shell(report["run"], letter.folder, PULSE_URL=world.url, PULSE_TOKEN=letter.token, **given)
    assert [run["status"] for run in await runs_of(letter)] == ["failed"]


async def test_the_airflow_callbacks_report_a_run_once_and_outlive_pulse(world, monkeypatch):
    letter = await world.goal()
    monkeypatch.setenv("PULSE_URL", world.url)
    monkeypatch.setenv("PULSE_TOKEN", letter.token)
    monkeypatch.setenv("PULSE_SPOOL", str(world.home / "spool"))
    callbacks = runpy.run_path(str(EXAMPLES / "airflow_callback.py"))
    dag, dag_run = SimpleNamespace(dag_id="nightly"), SimpleNamespace(start_date=world.now)
    for callback, run_id in [("report_failure", "one"), ("report_failure", "one"), ("report_success", "two")]:
        context = {"dag": dag, "dag_run": dag_run, "run_id": run_id, "reason": "task_failure"}
        await asyncio.to_thread(callbacks[callback], context)
    ended = {(run["route"], run["status"], run["error"]) for run in await runs_of(letter)}
    assert ended == {("nightly", "failed", "task_failure"), ("nightly", "succeeded", None)}
    assert len(await runs_of(letter)) == 2
    await world.stop()
    await asyncio.to_thread(callbacks["report_success"], context)


@pytest.mark.parametrize("file", sorted((EXAMPLES / "n8n").glob("*.json")), ids=lambda file: file.stem)
async def test_the_n8n_nodes_are_joined_up_and_send_only_fields_that_pulse_takes(world, file):
    pasted = json.loads(file.read_text())
    joined = {to["node"] for links in pasted["connections"].values() for way in links["main"] for to in way}
    assert joined | set(pasted["connections"]) == {node["name"] for node in pasted["nodes"]}

    async with world.http.get("/openapi.json") as reply:
        schemas = (await reply.json())["components"]["schemas"]
    bodies = {"runs": "RunReport", "readings": "ReadingReport", "decisions": "Question"}
    for sent in (node["parameters"] for node in pasted["nodes"] if "jsonBody" in node["parameters"]):
        schema = schemas[bodies[sent["url"].rpartition("/v1/")[2]]]
        fields = set(re.findall(r"[{,] (\w+): ", sent["jsonBody"]))
        assert set(schema["required"]) <= fields <= set(schema["properties"])


@pytest.mark.parametrize("page", ["reference/connectors.md", "guides/connect-a-service.md"])
def test_the_manuals_settings_are_valid(page):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    specs = [parse(f"slug: letter\nowner: U012ABCDEF\n{example}") for example in examples]
    assert specs
    assert all(spec.steps or spec.github or spec.schedules for spec in specs)
