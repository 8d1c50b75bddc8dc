"""The decision log as a file."""

import csv
import io

import pytest

from bot.reports.log_export import COLUMNS, as_csv
from tests.facts import Mentions
from tests.world import ANA, BEN


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def files(world, user=ANA):
    return [file for message in world.dms(user) for file in message.files]


async def with_an_answer(world):
    letter = await world.goal()
    await letter.ask('=HYPERLINK("x") café?', ["+1 day", "Hold"], recommend="+1 day", blocks="the issue")
    await world.click(world.news()[0], "Accept")


async def test_the_button_sends_the_whole_log_to_the_dm_of_whoever_clicked(world):
    await with_an_answer(world)
    await world.click(await world.command("log substack", user=BEN), "Export as CSV", user=BEN)
    assert "to your DM" in world.slack.ephemerals(BEN)[-1].shown
    [file] = files(world, BEN)
    assert (file.name, files(world)) == ("substack-decisions-2027-01-04.csv", [])
    made, answered = table(file.content)
    assert (made["When"], made["What"]) == ("2027-01-04 10:00:00", Mentions("from its folder"))
    assert [answered[name] for name in ("Who", "Question", "Answer")] == [
        "Ana",
        '\'=HYPERLINK("x") café?',
        "'+1 day",
    ]


async def test_an_export_outlasts_slacks_trouble_and_a_restart(world):
    await world.goal()
    world.slack.rate_limit("upload", retry_after=600)
    await world.click(await world.command("log substack"), "Export as CSV")
    assert files(world) == []
    await world.restart()
    assert len(files(world)) == 1


async def test_a_lost_reply_does_not_send_the_file_twice(world):
    await world.goal()
    world.slack.drop_reply("files.completeUploadExternal")
    await world.click(await world.command("log substack"), "Export as CSV")
    await world.wait(minutes=10)
    assert len(files(world)) == 1
    assert "has not come" in world.dms()[-1].shown


async def test_someone_removed_before_the_file_is_sent_does_not_get_it(world):
    await world.goal()
    world.slack.rate_limit("upload", retry_after=600)
    await world.click(await world.command("log substack", user=BEN), "Export as CSV", user=BEN)
    await world.goal(collaborators=[])
    await world.wait(minutes=11)
    assert files(world, BEN) == []


async def test_where_uploads_are_off_the_person_is_told_the_other_way(world):
    await world.goal()
    world.slack.fail("files.getUploadURLExternal", "file_uploads_disabled")
    await world.click(await world.command("log substack"), "Export as CSV")
    assert "pulse log" in world.dms()[-1].shown


async def test_the_operator_saves_the_log_and_overwrites_nothing(world, operator):
    await with_an_answer(world)
    assert (await operator.pulse("log", "substack", "log.csv")).out == Mentions("2 rows", "log.csv")
    assert table((operator.folder / "log.csv").read_bytes())[1]["Answer"] == "'+1 day"
    assert "--force" in (await operator.pulse("log", "substack", "log.csv")).refusal


@pytest.mark.parametrize(
    ("words", "cell"),
    [
        ("Plain, with a - and an =", "Plain, with a - and an ="),
        ("=1+1", "'=1+1"),
        ("  @SUM(A1)", "'  @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("＝1+1", "'＝1+1"),
        ("ok;=1+1", "ok;'=1+1"),
        ("ok\n+1", "ok\n'+1"),
        ("007", "'007"),
        ("3/4", "'3/4"),
    ],
)
def test_words_stay_text_in_a_spreadsheet(words, cell):
    [row] = table(as_csv([dict.fromkeys(COLUMNS, "") | {"why": words}]))
    assert row["Why"] == cell
