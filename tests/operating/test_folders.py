"""`pulse init`, `apply` and `export`, beside edits made in Slack."""

import pytest

from tests.facts import Mentions
from tests.world import ANA, BEN, CHANNEL


@pytest.fixture
async def server(machine):
    server = await machine.serve()
    await machine.goal()
    return server


def edit(machine, file, old, new):
    path = machine.folder / "letter" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


async def transfer_in_slack(machine):
    await machine.slack.command(ANA, CHANNEL, f"transfer letter <@{BEN}>")
    await machine.slack.until(lambda: machine.slack.messages(machine.slack.dm(BEN)), 60)


async def test_a_new_folder_is_applied_once_and_then_only_its_changes(machine):
    assert "pulse apply letter" in (await machine.pulse("init", "letter", "--owner", ANA)).out
    assert (await machine.pulse("apply", "letter")).out.startswith("Created letter.")
    assert (await machine.pulse("apply", "letter")).out == Mentions("letter", "up to date")
    edit(machine, "workflow.yml", "# private: true", "private: true")
    applied = (await machine.pulse("apply", "letter", "--json")).json
    assert applied == {
        "slug": "letter",
        "created": False,
        "restored": False,
        "changed": ["privacy"],
        "breaks": [],
    }


async def test_a_folder_with_a_mistake_stores_nothing(machine):
    await machine.pulse("init", "letter")
    assert "owner is missing" in (await machine.pulse("apply", "letter")).refusal
    assert 'no goal "letter"' in (await machine.pulse("token", "letter")).refusal


async def test_apply_keeps_a_change_made_in_slack_and_the_export_that_it_suggests_takes_it(machine, server):
    await transfer_in_slack(machine)
    refused = await machine.pulse("apply", "letter")
    assert refused.code == 1
    assert refused.err.splitlines() == [
        "Letter has changes that the folder lacks; take them with `pulse export letter letter`, "
        "or overwrite them with --force.",
        f'  owner: "{BEN}" in Pulse, "{ANA}" in the folder',
    ]
    assert (await machine.pulse("export", "letter", "letter")).out == Mentions("Wrote letter")
    assert (machine.folder / "letter/memory/goal.md").exists()
    assert (await machine.pulse("apply", "letter")).out == Mentions("letter", "up to date")


async def test_with_edits_on_both_sides_neither_is_lost_without_force(machine, server):
    await transfer_in_slack(machine)
    edit(machine, "soul.md", "More readers", "Happier readers")
    assert "copy them" in (await machine.pulse("apply", "letter")).err
    assert "never applied (soul)" in (await machine.pulse("export", "letter", "letter")).refusal
    forced = await machine.pulse("apply", "letter", "--force")
    assert forced.out.splitlines() == [
        "Updated letter: owner and soul.",
        "A new owner ends the old tokens and ping URL. For new ones, run: pulse token letter",
    ]


async def test_a_soul_changed_in_slack_is_shown_by_its_changed_lines(machine, server, slack):
    await slack.command(ANA, CHANNEL, "edit letter")
    await slack.until(lambda: slack.modal(ANA) and "submit" in slack.modal(ANA).definition, 60)
    assert await slack.submit(ANA, {"objective": "Double the newsletter."}) == {}
    assert (await machine.pulse("apply", "letter")).err.splitlines()[1:] == [
        "  soul (+ only in Pulse, - only in the folder):",
        "    - Grow the newsletter.",
        "    + Double the newsletter.",
    ]


async def test_an_archived_goal_gets_no_token_and_comes_back_only_by_force(machine, server, slack):
    await slack.command(ANA, CHANNEL, "archive letter")
    for command in ("token", "apply"):
        assert "/pulse unarchive letter" in (await machine.pulse(command, "letter")).refusal
    assert (await machine.pulse("apply", "letter", "--force")).out == Mentions("letter back", "archive")


@pytest.mark.parametrize(
    ("file", "text", "says"),
    [
        ("soul.md", "My only copy.", "other already has a soul.md"),
        ("workflow.yml", f"slug: shop\nowner: {ANA}\n", "other holds the goal shop"),
        ("workflow.yml", "slug: letter\nownr: me\n", "other has edits that cannot be applied as they stand"),
    ],
)
async def test_export_leaves_alone_what_it_did_not_write(machine, file, text, says):
    await machine.goal()
    (machine.folder / "other").mkdir()
    (machine.folder / "other" / file).write_text(text)
    refusal = (await machine.pulse("export", "letter", "other")).refusal
    assert refusal == Mentions(says, "--force")
    assert (machine.folder / "other" / file).read_text() == text
