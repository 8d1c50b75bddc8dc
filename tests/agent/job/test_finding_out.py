"""The agent reads a workflow's outputs, and queries its own rows and its readable databases."""

import secrets

import psycopg
import pytest
from sqlalchemy import make_url

from pulse.errors import Refusal
from tests.agent.job.kit import asks, database, picture, result_of, rows_of
from tests.agent.kit import newsletter, watched
from tests.facts import Mentions
from tests.model.scripts import call
from tests.team.kit import file
from tests.work.kit import reapply
from tests.world import CLEO

ORDERS = """create table orders (day text, total int, password text);
insert into orders values ('2027-01-03', 40, 'hunter2hunter2')"""


def write(folder, **files):
    for name, text in files.items():
        (path := folder / name.replace("__", "/")).parent.mkdir(exist_ok=True)
        path.write_text(text)


async def test_it_reads_what_a_run_attached_and_a_retry_adds_nothing(model, world):
    letter = await watched(world)
    for text in (b"First try", b"# Herons\nThey stand still."):
        await letter.post("/v1/files", file("draft.md", text) | {"run": "run-1"})
    await letter.post("/v1/files", file("cover.png", picture()) | {"run": "run-1"})
    await letter.run()

    listed, run = await result_of(model, world, "read", what="files"), call("read", what="run", name="1")
    [log, text, image], _ = await asks(
        model, world, run, call("read", what="file", name="draft.md"), call("read", what="file", name="3")
    )

    assert listed.count("draft.md") == 1
    assert '"cover.png", which is file 3' in log["content"]
    assert text["content"].splitlines()[1:] == ["| # Herons", "| They stand still."]
    assert image["content"][1]["type"] == "image"


async def test_a_runs_files_have_limits(world):
    letter = await watched(world)
    assert "run is missing" in str(await letter.post("/v1/files", file("a.md", b"a"), expect=400))
    for number in range(10):
        await letter.post("/v1/files", file(f"{number}.md", b"a") | {"run": "r"})
    assert "at most 10" in str(await letter.post("/v1/files", file("z.md", b"a") | {"run": "r"}, expect=400))


async def test_only_listed_files_are_readable(model, world):
    letter = await watched(world, readable=["drafts", "*.txt"])
    rival = await world.goal("rival", model=False, owner=CLEO)
    await rival.post("/v1/files", file("theirs.md", b"zebrafish") | {"run": "r"})
    folder, drafts = letter.folder, letter.folder / "drafts"
    write(folder, drafts__one="Herons", **{"drafts__.hidden": "zebrafish", "drafts__id_rsa": "zebrafish"})
    write(folder, unlisted="zebrafish", **{"notes.txt": "Egrets", "../outside.txt": "zebrafish"})
    links = {"out": folder.parent / "outside.txt", "aside": folder / "unlisted", "up": folder.parent}
    for name, target in (links | {"latest": drafts / "one", "loop": drafts / "loop"}).items():
        (drafts / name).symlink_to(target)

    listed = await result_of(model, world, "read", what="files")
    assert sorted(line.split('"')[1] for line in listed.splitlines() if '"' in line) == [
        *("drafts/latest", "drafts/one", "notes.txt")
    ]
    assert "| Herons" in await result_of(model, world, "read", what="file", name="drafts/latest")
    closed = [
        f"drafts/{name}" for name in (".hidden", "id_rsa", "out", "aside", "up/outside.txt", "../unlisted")
    ]
    for name in (
        *closed,
        "unlisted",
        "../outside.txt",
        str(folder / "unlisted"),
        "soul.md",
        "theirs.md",
        "1",
    ):
        assert "`readable`" in await result_of(model, world, "read", what="file", name=name), name


async def test_a_long_file_is_masked_and_paged(model, world):
    letter = await watched(world, readable=["out.log"])
    write(
        letter.folder, **{"out.log": "password=hunter2hunter2\n" + "A line of the log.\n" * 500 + "The end."}
    )
    first = await result_of(model, world, "read", what="file", name="out.log")
    assert "hunter2" not in first
    assert "Page 1 of 2" in first
    assert (await result_of(model, world, "read", what="file", name="out.log", page=2)).endswith("| The end.")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("../other", "outside"),
        ("/etc/passwd", "outside"),
        (".env", "hidden"),
        ("**/*.md", "name a folder"),
        ("*.db", "by itself"),
        ("postgresql://ana:hunter2@db/shop", "NAME"),
    ],
)
async def test_an_entry_that_could_never_be_read_is_refused(world, entry, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        await watched(world, readable=[entry])
    assert "hunter2" not in str(refusal.value)


async def test_making_something_readable_is_logged_and_can_be_changed_back(model, world):
    letter = await watched(world)
    write(letter.folder, notes="Egrets")
    await reapply(world, letter, readable=["notes"])
    assert "Egrets" in await result_of(model, world, "read", what="file", name="notes")
    await reapply(world, letter, readable=[])
    assert "Egrets" not in await result_of(model, world, "read", what="file", name="notes")
    assert (await world.command("log substack")).shown.count("the agent may read") == 2


async def test_it_adds_up_months_and_channels_as_the_status_does(model, world):
    letter = await world.goal(metrics={"signups": {"kind": "count"}})
    for day, reddit, mail in (("2026-12-30", 5, 1), ("2026-12-31", 7, 2), ("2027-01-02", 11, 4)):
        for channel, value in (("reddit", reddit), ("mail", mail)):
            await letter.report(value, "signups", at=day, labels={"channel": channel})
    await letter.report(6, "signups", at="2026-12-30", labels={"channel": "reddit"})

    by_month = "select substr(day, 1, 7), sum(value) from days group by 1 -- by month"
    by_channel = (
        "select json_extract(labels, '$.channel'), sum(value) from labelled group by 1 order by 2 desc;"
    )
    assert await rows_of(model, world, by_month) == [["2026-12", 16], ["2027-01", 15]]
    assert await rows_of(model, world, by_channel) == [["reddit", 24], ["mail", 7]]
    assert await rows_of(model, world, "select sum(value) from readings") == [[31]]
    history = await result_of(model, world, "read", what="history")
    assert history == Mentions("December 2026: total 16, of 2 days", "\n", "Sat 2027-01-02 15")


async def test_runs_notes_and_decisions_can_be_queried(model, world):
    letter = await watched(world)
    await letter.run(route="growth", started_at="2027-01-04T09:00:00Z", ended_at="2027-01-04T09:02:00Z")
    await world.say("note yesterday new form")
    await letter.ask()
    joined = "select route, status, seconds, day, text, question, state from runs, notes, decisions"
    assert await rows_of(model, world, joined) == [
        ["growth", "succeeded", 120, "2027-01-03", "new form", "Publish the draft?", "open"]
    ]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("select * from workflow", "The tables are days("),
        ("select * from reading", "no such table"),
        ("attach database 'pulse.db' as store", "Only one SELECT"),
        ("select 1); attach database 'pulse.db' as store; select (1", "Only one SELECT"),
        ("with gone as (select 1) delete from days", "query failed"),
        ("select load_extension('x')", "query failed"),
        ("select length(zeroblob(1000000000))", "too big"),
        ("select * from pragma_database_list where file != ''", "No row"),
        ("with recursive n(i) as (select 1 union all select i + 1 from n) select i from n", "first 200 rows"),
    ],
)
async def test_no_query_reaches_beyond_its_copy(model, world, sql, said):
    await watched(world)
    assert said in await result_of(model, world, "query", sql=sql)


@pytest.mark.slow
async def test_an_endless_query_is_stopped(model, world):
    await watched(world)
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
    assert "after 10 seconds" in await result_of(model, world, "query", sql=endless)


async def test_it_queries_a_readable_database_and_no_other(model, world):
    letter = await watched(world, readable=["shop.db", "link.db", "near.db"])
    for path in (letter.folder / "shop.db", letter.folder / "other.db", world.home / "outside.db"):
        database(path, ORDERS)
    (letter.folder / "link.db").symlink_to(world.home / "outside.db")
    (letter.folder / "near.db").symlink_to(letter.folder / "other.db")

    [[day, total, password]] = await rows_of(model, world, "select * from orders", database="shop.db")

    assert (day, total, "hunter2" in password) == ("2027-01-03", 40, False)
    causes = {
        "other.db": "`readable`",
        "../pulse.db": "`readable`",
        "link.db": "outside",
        "near.db": "a link",
    }
    for name, cause in causes.items():
        assert cause in await result_of(model, world, "query", sql="select * from orders", database=name)


@pytest.mark.slow
async def test_on_postgres_it_queries_only_as_a_user_that_can_reach_nothing_else(
    model, world, postgres, monkeypatch
):
    url = postgres.empty_database()
    reader = make_url(url).set(username=f"reader_{secrets.token_hex(4)}", password="only-reads-orders")
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(ORDERS)
        admin.execute(f"create role {reader.username} login password '{reader.password}'")
        admin.execute(f"grant select on orders to {reader.username}")
    monkeypatch.setenv("MIGHTY", url)
    monkeypatch.setenv("SHOP", reader.render_as_string(hide_password=False))
    await watched(world, readable=["${SHOP}", "${MIGHTY}"])

    async def said(sql, database="${SHOP}"):
        return await result_of(model, world, "query", sql=sql, database=database)

    assert await rows_of(model, world, "select sum(total) from orders", database="SHOP") == [[40]]
    assert "may only SELECT" in await said("select 1", "${MIGHTY}")
    assert "permission denied" in await said("select pg_read_file('PG_VERSION')")
    assert "query failed" in await said("with gone as (delete from orders returning 1) select * from gone")
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("create table wakeup (); create table decisionkey ()")
    assert "own store" in await said("select 1")


async def test_the_forecast_and_why_are_reads(model, world):
    await watched(world)
    forecast = await result_of(model, world, "read", what="forecast")
    assert forecast == Mentions("on track", "\n", "Chance of meeting the target: 83%")
    assert "Days left until 2027-03-31: 86" in forecast
    for name in ("subscribers 2027-01-02", "2027-01-02"):
        assert "6,454" in await result_of(model, world, "read", what="why", name=name)


async def test_a_runs_result_gives_what_it_measured(model, world):
    await newsletter(world)
    await asks(model, world, call("run", name="measure", why="To see."))
    assert "It measured 6,500 subscribers" in model.asked("news")[-1].opening


async def test_a_routine_check_is_sent_few_tools_until_it_reads_a_skill(model, world):
    await (await watched(world, no_run_after="off")).run()
    await world.say("Hello there, how is it going?")
    model.on("check", call("read", what="overview"), call("read", what="skill", name="goal-check"))
    await world.wait(days=1)

    first, second, third = ({tool["name"] for tool in each.body["tools"]} for each in model.asked("check"))

    assert first == second == {"read", "hold", "focus", "conclude"}
    assert third > {"run", "query", "ask_owner"}
    assert model.refused == []


async def test_a_crowded_folder_hides_no_other_file(model, world, monkeypatch):
    monkeypatch.setattr("jobs.errands.files.MOST_LOOKED_AT", 3)
    letter = await watched(world, readable=["archive", "notes"])
    for name in (
        *(f"{folder}/{n}" for folder in ("archive", "notes/.cache") for n in range(4)),
        "notes/today.md",
    ):
        (letter.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (letter.folder / name).write_text("Herons")
    assert "Herons" in await result_of(model, world, "read", what="file", name="notes/today.md")


async def test_a_large_number_keeps_its_digits(model, world):
    await watched(world, metrics={"subscribers": {}, "bytes": {}})
    await world.say("report bytes 1234567890123")
    assert await rows_of(model, world, "select value from days where metric = 'bytes'") == [[1234567890123]]


async def test_a_table_that_is_too_long_keeps_its_newest_rows_in_order_and_says_so(model, world, monkeypatch):
    monkeypatch.setattr("bot.agent.own_tables.MOST_ROWS", 2)
    await watched(world)
    result = await result_of(model, world, "query", sql="select day from readings")
    assert "readings has only its newest 2 rows" in result
    assert result.splitlines()[-3:] == ['| ["day"]', '| ["2027-01-03"]', '| ["2027-01-04"]']
