import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.spec import WorkflowSpec
from bot.spec.folder import Folder, init_folder, read_folder, write_folder
from bot.spec.soul import parse_soul
from tests.folder.kit import LETTER, REQUIRED, SOUL, WORKFLOW, parse, refusal, seeded

TRAPS = [
    "null",
    "~",
    "no",
    "007",
    "1.10",
    "1e3",
    "*a",
    "a: b",
    "a #b",
    "a,b",
    "${KEY}",
    "“a”",
    "<<",
    "-",
    " a",
]
words = st.sampled_from(TRAPS) | st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=12)
names = st.sampled_from(["readers", "orders", "count", "null", "007", "1.10", "é", "-"])
numbers = st.floats(-1e15, 1e15)
durations = st.integers(1, 10**6).map("{}s".format)
metrics = st.one_of(
    st.fixed_dictionaries({}, optional={"unit": words, "fresh_for": durations}),
    st.fixed_dictionaries({"target": numbers, "keep": st.just(True)}),
    st.fixed_dictionaries({"target": numbers, "by": st.just("2027-06-30"), "from": st.just("2027-01-01")}),
)
steps = st.fixed_dictionaries(
    {},
    optional={
        "command": st.lists(words, min_size=1, max_size=3),
        "learn": st.lists(words, max_size=2).map("\n".join),
        "env": st.dictionaries(st.just("KEY"), words),
    },
)
schedules = st.fixed_dictionaries(
    {"cron": st.sampled_from(["*/5 * * * *", "0 8,20 * * 1-5", "@daily"])}, optional={"route": names}
)
specs = st.fixed_dictionaries(
    {"slug": st.sampled_from(["letter", "null", "1e3"]), "owner": st.just("U1")},
    optional={
        "name": words,
        "model": st.booleans(),
        "no_run_after": st.just("off") | durations,
        "metrics": st.dictionaries(names, metrics, max_size=3),
        "steps": st.dictionaries(names, steps, max_size=2),
        "routes": st.dictionaries(names, st.lists(names, max_size=2), max_size=2),
        "schedules": st.lists(schedules, max_size=3),
    },
).map(WorkflowSpec.model_validate)


def workflow_in(folder):
    return (folder / "workflow.yml").read_text(encoding="utf-8")


@pytest.fixture
def letter(tmp_path):
    return shutil.copytree(LETTER, tmp_path / "letter")


def test_an_export_reads_back_and_holds_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_KEY", "hunter2")
    write_folder(tmp_path / "new", parse(WORKFLOW), SOUL, "- a lesson\n")
    assert read_folder(tmp_path / "new") == Folder(parse(WORKFLOW), SOUL, tmp_path / "new")
    assert "?key=${HOOK_KEY}" in workflow_in(tmp_path / "new")
    assert (tmp_path / "new/memory/goal.md").read_text() == "- a lesson\n"


@pytest.mark.parametrize("there", [None, WORKFLOW], ids=["new folder", "over another file"])
@settings(seeded, max_examples=30)
@given(specs)
def test_any_spec_reads_back_with_its_metrics_in_order(there, spec):
    with TemporaryDirectory() as folder:
        if there:
            Path(folder, "workflow.yml").write_text(there, encoding="utf-8")
        write_folder(folder, spec, "", "")
        assert read_folder(folder).spec.model_dump_json() == spec.model_dump_json()


def test_an_export_changes_only_what_changed(letter):
    changed = WORKFLOW.replace("12500", "15000")
    write_folder(letter, parse(changed), SOUL, "")
    assert workflow_in(letter) == changed


def test_a_new_primary_metric_moves_to_the_top_and_comments_stay(letter):
    spec = parse(WORKFLOW)
    reordered = spec.model_copy(update={"metrics": dict(reversed(spec.metrics.items()))})
    write_folder(letter, reordered, SOUL, "")
    assert read_folder(letter).spec.primary == "bounces"
    assert "# where the readers are" in workflow_in(letter)


def test_an_export_replaces_a_broken_file_and_a_soul_that_is_gone(letter):
    (letter / "workflow.yml").write_text("slug: [")
    write_folder(letter, parse(REQUIRED), "", "")
    assert read_folder(letter) == Folder(parse(REQUIRED), "", letter)


def test_an_export_to_a_file_is_refused(letter):
    assert "choose another folder" in refusal(write_folder, letter / "soul.md", parse(REQUIRED), "", "")


@pytest.mark.parametrize(("name", "slug"), [("My Letter", "my-letter"), ("null", "null")])
def test_a_new_folder_reads_as_it_is(tmp_path, name, slug):
    init_folder(tmp_path / name, "U012ABCDEF")
    folder = read_folder(tmp_path / name)
    assert (folder.spec.slug, folder.spec.owner) == (slug, "U012ABCDEF")
    assert parse_soul(folder.soul).objective


def test_a_new_folder_without_an_owner_says_where_to_find_one(tmp_path):
    init_folder(tmp_path, None)
    assert re.search(r"line 7: owner is missing.*Copy member ID", refusal(read_folder, tmp_path))
    assert parse(workflow_in(tmp_path).replace("\nowner:", "\nowner: U1")).owner == "U1"


@pytest.mark.parametrize("shape", ["by", "per", "keep"])
def test_every_commented_example_works_once_uncommented(tmp_path, shape):
    init_folder(tmp_path, "U1")
    other_shapes = "|".join({"by", "per", "keep"} - {shape})
    text = re.sub(rf"(?m)^( *)# (?!(?:{other_shapes}):)(?= *(- )?[a-z_]+:)", r"\1", workflow_in(tmp_path))
    spec = parse(text.replace("kind: level", "kind: count"))
    assert getattr(spec.metrics["subscribers"], shape)
    assert spec.private and spec.stuck_after and spec.schedules[0].external


def test_init_overwrites_nothing(letter):
    assert "already exists" in refusal(init_folder, letter, "U1")
    (letter / "workflow.yml").unlink()
    init_folder(letter, "U1")
    assert read_folder(letter).soul == SOUL


def test_init_with_a_wrong_owner_writes_nothing(tmp_path):
    assert "not a Slack user id" in refusal(init_folder, tmp_path, "@bob")
    assert not list(tmp_path.iterdir())
