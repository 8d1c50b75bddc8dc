"""Code drops a repeated line from an entry, and nothing that only looks like one."""

import pytest

from bot.memory.learnings import without_repeats


@pytest.mark.parametrize(
    "again", ["- keep it short", "* 2027-01-05: Keep it short.", "[2027-01-05] Keep  it short"]
)
def test_a_line_said_again_goes(again):
    assert without_repeats(f"Keep it short.\n{again}") == "Keep it short."


@pytest.mark.parametrize(
    "text",
    [
        "5 degrees is the limit\n-5 degrees is the limit",
        "> 10 words is too long\n< 10 words is too long",
        "```\ngit pull origin main\nmake\ngit pull origin main\n```",
        "Mobile:\n  keep it short\nDesktop:\n  keep it short",
    ],
)
def test_what_only_looks_alike_stays(text):
    assert without_repeats(text) == text
