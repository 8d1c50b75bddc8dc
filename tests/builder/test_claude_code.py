"""The preset, against a stand-in `claude` that takes only the flags that the real one documents."""

import json
import os
import sys

import pytest

from tests.agent.kit import newsletter
from tests.builder.kit import FIX, approved_fix, replies_heard, send
from tests.facts import Mentions

CLAUDE = f"""#!{sys.executable}
import argparse, json, pathlib, sys
parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("-p", action="store_true", required=True)
parser.add_argument("--output-format", choices=["json"], required=True)
parser.add_argument("--tools", nargs="+")
parser.add_argument("--disallowedTools", nargs="+")
parser.add_argument("--permission-mode", choices=["acceptEdits", "dontAsk"])
parser.add_argument("--strict-mcp-config", action="store_true")
parser.add_argument("--setting-sources")
parser.add_argument("--append-system-prompt-file", type=lambda name: pathlib.Path(name).read_text())
parser.add_argument("--max-turns", type=int, required=True)
parser.add_argument("--max-budget-usd", type=float, required=True)
given = vars(parser.parse_args()) | dict(prompt=sys.stdin.read())
pathlib.Path("given.json").write_text(json.dumps(given))
print(pathlib.Path("result.json").read_text())
"""
SUCCESS = {"type": "result", "subtype": "success", "result": "It reads the new key.", "total_cost_usd": 0.5}


@pytest.fixture(autouse=True)
def _claude(tmp_path, monkeypatch):
    program = tmp_path / "bin/claude"
    program.parent.mkdir()
    program.write_text(CLAUDE)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.defpath}")


async def with_claude(world, result=SUCCESS, **settings):
    letter = await newsletter(world, builder={"preset": "claude-code"}, **settings)
    (letter.folder / "result.json").write_text(json.dumps(result))
    return letter


def given(letter):
    return json.loads((letter.folder / "given.json").read_text())


async def test_a_question_can_only_read(model, world):
    letter = await with_claude(world)
    await send(model, world, "question", "Which key does it read?")
    flags = given(letter)
    assert (flags["tools"], flags["permission_mode"]) == (["Read,Grep,Glob"], "dontAsk")
    assert "Which key does it read?" in flags["prompt"]
    assert "It reads the new key." in replies_heard(model)[0]


async def test_a_fix_can_edit_and_has_no_shell_server_or_hook(model, world):
    letter = await with_claude(world)
    card = await approved_fix(model, world)
    flags = given(letter)
    assert (flags["tools"], flags["permission_mode"]) == (["Read,Grep,Glob,Edit,Write"], "acceptEdits")
    assert (flags["strict_mcp_config"], flags["setting_sources"]) == (True, "user")
    assert {"mcp__*", "Read(.env)", "Edit(soul.md)"} <= set(flags["disallowedTools"])
    assert FIX in flags["prompt"]
    assert card.shown == Mentions("Applied", "made the fix", "It reads the new key.")


@pytest.mark.parametrize("name", ["CLAUDE.md", ".claude/CLAUDE.md"])
async def test_the_folders_instructions_are_given_without_its_settings(model, world, name):
    letter = await with_claude(world)
    (letter.folder / ".claude").mkdir()
    (letter.folder / name).write_text("Use tabs.")
    await send(model, world, "question", "Which key?")
    flags = given(letter)
    assert (flags["append_system_prompt_file"], flags["setting_sources"]) == ("Use tabs.", "user")


@pytest.mark.parametrize("files_read", [1, 300], ids=["whole", "longer than is kept"])
async def test_the_result_is_found_in_verbose_modes_array(model, world, files_read):
    read = {"type": "user", "message": {"content": json.dumps(SUCCESS | {"result": "A file. " * 100})}}
    await with_claude(world, [{"type": "system", "subtype": "init"}, *[read] * files_read, SUCCESS])
    await send(model, world, "question", "Which key?")
    assert "It reads the new key." in replies_heard(model)[0]


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (SUCCESS | {"is_error": True, "result": "Not logged in"}, "Not logged in"),
        (
            {"type": "result", "subtype": "error_max_turns", "errors": ["Reached 50 turns"]},
            "Reached 50 turns",
        ),
        ({"type": "result", "subtype": "error_max_budget_usd"}, "error max budget usd"),
        ("Hello", "Claude Code ended with no result."),
    ],
)
async def test_only_a_result_that_says_so_is_a_success(model, world, result, cause):
    await with_claude(world, result)
    assert (await approved_fix(model, world)).shown == Mentions("Failed", "did not finish", cause)


async def test_what_it_says_it_cost_counts_in_the_budget(model, world):
    await with_claude(world, budget={"monthly_usd": 0.5})
    await send(model, world, "question", "Which key?")
    _, card = await send(model, world)
    assert "this month’s budget" in card.shown
