from datetime import date, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.spec import Effect, WorkflowSpec, slugify
from bot.spec.folder import read_folder
from tests.folder.kit import LETTER, REQUIRED, SOUL, WORKFLOW, parse, seeded


def test_reads_a_whole_folder():
    folder = read_folder(LETTER)
    assert folder.soul == SOUL
    assert folder.spec.primary == "readers"
    assert folder.spec.model_dump(exclude_unset=True) == {
        "slug": "cafe-letter",
        "name": "Café Letter",
        "owner": "U012ABCDEF",
        "collaborators": ["U034GHIJKL"],
        "private": False,
        "timezone": "Europe/Lisbon",
        "check_at": time(8, 30),
        "metrics": {
            "readers": {
                "kind": "level",
                "direction": "up",
                "unit": "readers",
                "target": 12500,
                "by": date(2027, 6, 30),
                "fresh_for": timedelta(days=5),
            },
            "orders": {"kind": "count", "target": 40, "per": "month"},
            "bounces": {"kind": "rate", "direction": "down", "target": 2.5, "keep": True},
        },
        "no_run_after": timedelta(days=2),
        "autonomy": {"run": "auto", "outward": "ask", "change": "auto", "answer": "act"},
        "budget": {"monthly_usd": 25},
        "steps": {
            "count": {
                "command": ["python", "count.py"],
                "effect": "run",
                "measures": ["readers"],
                "produces": ["totals.json"],
            },
            "write": {
                "webhook": "https://hooks.example.com/write?key=${HOOK_KEY}",
                "effect": "run",
                "needs": ["totals.json"],
                "learn": "which subjects get opened",
            },
            "send": {
                "github": {"repo": "cafe/letter", "workflow": "send.yml", "ref": "live"},
                "effect": "outward",
            },
        },
        "routes": {"weekday": ["count", "write", "send"]},
        "schedules": [
            {"cron": "30 7 * * 1-5", "route": "weekday", "after": ["backup", "notify"]},
            {"cron": "0 2 * * *", "route": "cleanup", "external": True, "grace": timedelta(minutes=90)},
        ],
        "builder": {"preset": "claude-code"},
    }


def test_the_file_may_be_named_instead_of_its_folder():
    assert read_folder(LETTER / "workflow.yml") == read_folder(LETTER)


def test_only_slug_and_owner_are_required(tmp_path):
    (tmp_path / "workflow.yml").write_text(REQUIRED)
    folder = read_folder(tmp_path)
    spec = folder.spec
    assert (folder.soul, spec.name, spec.primary, spec.timezone) == ("", "Letter", None, None)
    assert (spec.check_at, spec.no_run_after, spec.private) == (time(9), timedelta(days=3), False)
    assert list(spec.autonomy.model_dump().values()) == ["auto", "ask", "ask", "recommend"]


def test_a_key_left_blank_takes_its_default():
    assert parse(REQUIRED + "name:\nno_run_after:\nmetrics:\nautonomy:\n  outward:\n") == parse(REQUIRED)


def test_a_step_with_no_effect_counts_as_outward():
    assert parse(REQUIRED + "steps:\n  post:\n").steps["post"].effect is Effect.OUTWARD


def test_off_switches_things_off():
    spec = parse(REQUIRED + "no_run_after: off\nmodel: off\n")
    assert (spec.no_run_after, spec.model) == (None, False)


def test_text_is_not_taken_for_numbers_or_switches():
    spec = parse(REQUIRED + "steps:\n  a:\n    command: [go, 007, 1.10, no, 12:30]\n")
    assert spec.steps["a"].command == ["go", "007", "1.10", "no", "12:30"]


def test_aliases_repeat_settings_and_own_keys_win():
    spec = parse(REQUIRED + "metrics:\n  a: &base {kind: count, unit: x}\n  b: {<<: *base, unit: y}\n")
    assert (spec.metrics["b"].kind, spec.metrics["b"].unit) == ("count", "y")


def test_a_secret_stays_a_name(monkeypatch):
    monkeypatch.setenv("HOOK_KEY", "hunter2")
    steps = "steps:\n  a:\n    webhook: ${HOOK_KEY}\n    env:\n      KEY: ${HOOK_KEY}\n"
    step = parse(REQUIRED + steps).steps["a"]
    assert (step.webhook, step.env) == ("${HOOK_KEY}", {"KEY": "${HOOK_KEY}"})


@pytest.mark.parametrize("mode", ["python", "json"])
@pytest.mark.parametrize(
    "text",
    [WORKFLOW, REQUIRED + "no_run_after: off\nmetrics: {a: {target: 1, from: 2027-01-01, by: 2027-02-01}}"],
    ids=["letter", "off and from"],
)
def test_a_stored_spec_reads_back(text, mode):
    assert WorkflowSpec.model_validate(parse(text).model_dump(mode=mode)) == parse(text)


@pytest.mark.parametrize(
    ("name", "slug"),
    [("Zoë's Café!", "zoes-cafe"), ("Sales Pulse", "sales"), ("All", "goal-all"), ("日本", "goal")],
)
def test_a_slug_follows_from_a_name(name, slug):
    assert slugify(name) == slug


@seeded
@given(st.text() | st.lists(st.sampled_from(["pulse", "now", "7", "x" * 41, "é"])).map(" ".join))
def test_any_name_gives_a_slug_that_is_accepted(name):
    assert WorkflowSpec(slug=slugify(name), owner="U1").slug == slugify(name)
