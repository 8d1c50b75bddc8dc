"""Each mistake gets one sentence with its line, its cause and its mend."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.spec.folder import read_folder
from pulse.errors import Refusal
from tests.folder.kit import REQUIRED, WORKFLOW, parse, refusal, seeded

METRIC = "metrics:\n  a:\n    "
STEP = "steps:\n  a:\n    "

# Each text follows the two required lines, so its first line is line 3.
KEYS = [
    ("metrcs: {}", 3, "metrcs is not a known key; did you mean metrics?"),
    ("Check-At:", 3, "did you mean check_at?"),
    (METRIC + "traget: 5", 5, "metrics.a.traget is not a known key; did you mean target?"),
    (METRIC + "start: 2027-01-01", 5, "metrics.a.start is not a known key"),
    ("budget:\n  zzz: 1", 4, "remove it or use one of monthly_usd"),
    ("schedules:\n  - corn: '@daily'", 4, "did you mean cron?"),
    ("schedules:\n  - route: a", 4, "does not say when it runs; add cron"),
    ("owner: U2", 3, "already set on line 2"),
    ("metrics:\n  a:\n  target: 5", 5, "indent it under that metric's name"),
    ("metrics:\n  Sales:\n  sales:", 5, "only in letter case"),
    ("metrics:\n  page views:", 4, '"page views" cannot be a name'),
]
VALUES = [
    ("private: maybe", 3, 'private must be true or false, not "maybe"'),
    ("collaborators:\n  - U1\n  - bob", 5, "Copy member ID"),
    ("check_at: 25:00", 3, "not a time of day"),
    ("timezone: Tokyo", 3, "such as Asia/Tokyo"),
    ("timezone: PST", 3, "such as Europe/Berlin"),
    ("timezone: GMT+2", 3, "such as Europe/Berlin"),
    ("no_run_after: 3", 3, "a number and a unit"),
    ("name: " + "x" * 61, 3, "shorten it to 60"),
    ("name: |\n  a\n  b", 3, "put it on one"),
    ('name: "a\\0"', 3, "control character"),
    ("budget: 40", 3, "with one of monthly_usd"),
    ("budget: {monthly_usd: -1}", 3, "at least 0"),
    ("autonomy: {run: act}", 3, "must be auto or ask"),
    ("metrics: [a]", 3, "must be keys with values, not a list"),
    ("schedules:\n  cron: '@daily'", 3, "must be a list"),
    ("schedules:\n  - cron: 0 25 * * *", 4, "bad hour"),
    ("resources:\n  -db\n  -queue", 3, "a plain - and a space"),
    ("builder: {}", 3, "either a preset"),
    ("members: [letter]", 3, "its own member"),
    ("members: [b]\nsteps: {a: {}}", 4, "a shared goal has no steps"),
    (METRIC + "kind: gauge", 5, "must be level, count or rate"),
    (METRIC + "target: 7.500", 5, "could be 7500 or 7.5"),
    (METRIC + "target: .nan", 5, "not a number"),
    (METRIC + "by: 01/02/2027", 5, "does not start with a four-digit year"),
    (METRIC + "by: 2027-02-30", 5, "not a date on the calendar"),
    (METRIC + "by: 2927-02-01", 5, "out of range"),
    (METRIC + "target: 5", 5, "a target needs a shape"),
    (METRIC + "keep: true", 5, "add a target"),
    (METRIC + "target: 5\n    by: 2027-01-01\n    keep: true", 7, "remove either by or keep"),
    (METRIC + "target: 5\n    per: week", 6, "set kind: count"),
    (METRIC + "from: 2027-01-01", 5, "add by, or remove from"),
    (METRIC + "target: 5\n    by: 2027-01-01\n    from: 2027-02-01", 7, "give an earlier date"),
    (STEP + "command: python a.py", 5, "write it as a list"),
    (STEP + "command: []", 5, "at least 1"),
    (STEP + "webhook: example.com", 5, "start it with https://"),
    (STEP + "github: {repo: letter, workflow: a.yml}", 5, "write owner/name"),
    (STEP + "command: [a]\n    webhook: ${HOOK}", 6, "remove either command or webhook"),
    (STEP + "env: {MY-KEY: a}", 5, "cannot name a variable"),
]
SYNTAX = [
    ("metrics:\n\ta:", 4, "tab"),
    ("name: a\t# note", 3, "tab"),
    ("metrics:\n\xa0\xa0a:", 4, "no-break space"),
    ("name:\xa0a\nprivate: true", 3, "no-break space"),
    ("name\xa0: a", 3, "no-break space"),
    ("name: a\xa0# note", 3, "no-break space"),
    ("name:a\nprivate: true", 3, "space is missing after the colon"),
    ("autonomy: {run:ask}", 3, "space is missing after the colon"),
    ("private = true", 3, "not ="),
    ("private true", 3, "no colon"),
    ("name: a\n  private: true", 4, "indent the keys of one section equally"),
    ("name: Letter: weekly", 3, "a colon in a value"),
    ('name: "a\nprivate: true', 3, "never closed"),
    ("name: 'Bob's'", 3, "use double quotes"),
    ("name: “Letter”", 3, "curly quotes"),
    ('name: "C:\\data"', 3, "use single quotes"),
    ('name: "\\U99999999"', 3, "names no character"),
    ('name: "\\U0001F600\n  \\U00110000"', 4, "names no character"),
    ('# "\\U99999999"\nname: "#1 \\UFFFFFFFF"', 4, "names no character"),
    ("name: !important", 3, "read as a tag"),
    ("name: {{ x }}", 3, "a key must be a plain word"),
    ("name: a\x07", 3, "control character"),
    ("resources: [a, b\nprivate: true", 3, "add the ]"),
    ("autonomy: {run: ask\nprivate: true", 3, "add the }"),
    ("autonomy:\n  <<: ask", 4, "give it an alias"),
    ("budget: {monthly_usd: 1,500}", 3, 'the comma before "500"'),
    ("schedules:\n  - cron: */5 * * * *", 4, "starts with *"),
    ("schedules:\n  - cron: * * * * *", 4, "starts with *"),
    ("schedules:\n  - cron: @daily", 4, "cannot start with @"),
    (STEP + "command: [a, ${KEY}]", 5, "${NAME} inside brackets"),
    ("---\nname: a", 4, "second document"),
    ("name: " + "[" * 30 + "]" * 30, 3, "nested deeper"),
]


@pytest.mark.parametrize(("text", "line", "words"), KEYS + VALUES + SYNTAX)
def test_a_mistake_is_placed_and_explained(text, line, words):
    sentence = refusal(parse, f"{REQUIRED}{text}\n")
    assert sentence.startswith(f"workflow.yml, line {line}: ")
    assert words in sentence


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# nothing yet\n", "workflow.yml is empty"),
        ("- a\n", "must be keys with values"),
        ("slug: a\n", "owner is missing"),
        ("slug: a\nonwer: U1\n", "line 2: onwer is not a known key; did you mean owner?"),
        ("slug: My Letter\nowner: U1\n", "try my-letter"),
        ("slug: letter-pulse\nowner: U1\n", "which Pulse adds itself; try letter"),
        ("slug: now\nowner: U1\n", "part of a command; try goal-now"),
    ],
)
def test_a_file_without_a_good_slug_and_owner(text, words):
    assert words in refusal(parse, text)


@pytest.mark.parametrize("version", ["1.3", "1.0", "2.0", "x", pytest.param("1." + "1" * 5000, id="endless")])
@pytest.mark.parametrize("start", ["---\n", ""])
def test_an_unknown_yaml_version(version, start):
    sentence = refusal(parse, f"# ours\n%YAML {version}\n{start}{REQUIRED}")
    assert sentence.startswith("workflow.yml, line 2: a line that starts with %")


def test_a_known_yaml_version_is_not_blamed():
    text = f"%YAML 1.2\n---\n{REQUIRED}"
    assert parse(text).slug == "letter"
    assert "line 5: " in refusal(parse, text + 'name: "\\U99999999"')


def test_aliases_cannot_unfold_without_end():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)]
    assert "too many values" in refusal(parse, "a0: &a0 x\n" + "".join(levels))


def test_a_folder_that_is_not_there(tmp_path):
    assert "pulse init" in refusal(read_folder, tmp_path / "nowhere")


def test_a_file_that_is_too_large(tmp_path):
    (tmp_path / "workflow.yml").write_text("#" * 1_000_001)
    assert "over 1 MB" in refusal(read_folder, tmp_path)


def test_a_fault_in_the_soul_names_its_file(tmp_path):
    (tmp_path / "workflow.yml").write_text(REQUIRED)
    (tmp_path / "soul.md").write_text("Grow.")
    assert "soul.md: The soul has no objective" in refusal(read_folder, tmp_path)


@seeded
@given(st.integers(0, len(WORKFLOW)), st.integers(0, 3), st.text(" \n\t:-,#'\"[]{}*&!|>?%x0", max_size=2))
def test_any_slip_of_the_hand_is_read_or_explained(at, deleted, typed):
    try:
        assert parse(WORKFLOW[:at] + typed + WORKFLOW[at + deleted :]).slug
    except Refusal as refused:
        assert str(refused).startswith("workflow.yml") and "\n" not in str(refused)
