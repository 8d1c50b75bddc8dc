"""JSON, CSV and Sheets from a server on loopback, and every web source against one that misbehaves."""

import asyncio

import pytest

from tests.facts import Mentions
from tests.fetching.kit import IMPATIENT, LOGIN, fetched, figures, reason

ROWS = [
    {"day": "2024-03-02", "channel": "reddit", "leads": "5"},
    {"day": "2024-03-01", "channel": "reddit", "leads": 0},
    {"day": "2024-03-01", "channel": None, "leads": 2.5},
]
WEB = [{"json": ""}, {"csv": ""}, {"prometheus": "", "query": "1"}]


@pytest.mark.parametrize(
    ("answer", "keys", "expected"),
    [
        ({"data": {"active": 0}}, {"path": "data.active"}, [(0,)]),
        ({"total": "7.500"}, {"path": "total"}, [(7.5,)]),
        ({"users": [{}, {}]}, {"path": "length(users)"}, [(2,)]),
        (ROWS, {}, [("2024-03-01", "reddit", 0), ("2024-03-01", "(none)", 2.5), ("2024-03-02", "reddit", 5)]),
        (ROWS, {"labels": "none", "same_day": "sum"}, [("2024-03-01", 2.5), ("2024-03-02", 5)]),
        ({"2024-03-01": 4, "2024-03-02": 6}, {}, [("2024-03-01", 4), ("2024-03-02", 6)]),
        ([[1709251200000, 4]], {"date_column": 1}, [("2024-03-01", 4)]),
        ([{"date": "20240301", "n": 4}], {}, [("2024-03-01", 4)]),
        ([{"at": "2024-03-01T20:00:00Z", "n": 4}], {"zone": "Asia/Tokyo"}, [("2024-03-02", 4)]),
        ([{"at": "2024-03-01T00:00:00Z", "n": 4}], {"zone": "America/Denver"}, [("2024-03-01", 4)]),
        ([{"status": 200, "n": 4}], {"labels": "status"}, [("200", 4)]),
    ],
)
async def test_json_gives_a_reading_or_days(site, answer, keys, expected):
    assert await figures(json=site.serve(answer), **keys) == expected


@pytest.mark.parametrize(
    ("answer", "path", "facts"),
    [
        ({"data": {"active": 5}}, "data.activ", ("nothing", "data.activ", "such as data.active")),
        ({"error": "slow down", "code": 429}, None, ("a set of keys", "not a number")),
        ({"n": True}, "n", ("true", "not a number")),
        ({"n": "1,234"}, "n", ("1,234", "not a number")),
        ({"n": 1e30}, "n", ("too large",)),
        ("NaN", None, ("NaN", "not a number")),
        ({"n": []}, "n", ("no rows",)),
        ({"n": [1, 2]}, "n", ("2 values", "[-1]", "sum(")),
        ({"n": None}, "sum(n)", ("does not fit", "sum() was given null")),
        ([{"day": "2024-03-01", "id": 1, "n": 4}], None, ("Several columns", "column", '"id" or "n"')),
        ([{"id": 1, "n": None}], None, ("Several columns",)),
        ([{"day": "01/02/2024", "n": 4}], None, ("01/02/2024", "not a date", "2027-03-31")),
        ([{"month": "2024-03", "n": 4}], None, ("2024-03", "not a date")),
        ([{"day": "2024-03-01", "n": 4}] * 2, None, ("1 March 2024", "several rows", "same_day")),
        ([{"day": "2024-03-01", "n": 4}, {"day": "2024-03-02"}], None, ("NULL", "2 March 2024")),
        ([{"n": 1}] * 20_001, None, ("over 20,000 rows",)),
        ("Date,Leads", None, ("not JSON",)),
        ("", None, ("empty",)),
    ],
)
async def test_json_that_is_not_plainly_a_number_is_a_failure_with_its_mend(site, answer, path, facts):
    assert await reason(json=site.serve(answer), path=path) == Mentions(*facts)


async def test_an_old_gap_and_the_future_are_left_out_and_said_to_be(site):
    got = await fetched(json=site.serve({"2024-03-01": None, "2024-03-02": 6, "2150-01-01": 0}))
    assert [each.value for each in got.readings] == [6]
    assert got.remarks == [Mentions("1 row in the future"), Mentions("1 row with no number", "1 March 2024")]


async def test_a_secret_that_is_sent_back_is_not_repeated(site, monkeypatch):
    source = {"json": site.serve({"n": "bad key k3y-0f-the-shop"}) + "?key=${SHOP_KEY}", "path": "n"}
    assert await reason(**source) == Mentions("${SHOP_KEY} is not set")
    monkeypatch.setenv("SHOP_KEY", "k3y-0f-the-shop")
    assert await reason(**source) == Mentions("bad key [masked]")


async def test_a_csv_is_read_as_an_import_is_and_asks_in_the_sources_own_keys(site):
    address = site.serve("Day;Free;Paid\n01/02/2024;1.200,5;40\n02/02/2024;1.250;45\n")
    assert await reason(csv=address) == Mentions("Which column", 'column to "Free" or "Paid"')
    assert await reason(csv=address, column="Fre") == Mentions('column "Fre" does not fit', "Free or Paid")
    assert await reason(csv=address, column="Free") == Mentions("date_order", "day-first")
    days = await figures(csv=address, column="Free", date_order="day-first")
    assert days == [("2024-02-01", 1200.5), ("2024-02-02", 1250)]


async def test_a_csv_has_labels_or_is_one_value(site):
    parts = "Day,Via,Leads\n2024-03-01,ads,1\n2024-03-01,seo,2\n2024-03-02,ads,3\n2024-03-02,seo,4\n"
    assert (await figures(csv=site.serve(parts), kind="count"))[-1] == ("2024-03-02", "seo", 4)
    assert await figures(csv=site.serve('Leads\n"1,250"\n')) == [(1250,)]
    assert await figures(csv=site.serve("Leads,Won\n12,3\n"), column="won") == [(3,)]
    assert await reason(csv=site.serve("12\n13\n")) == Mentions("no column of dates")


@pytest.mark.parametrize(
    ("link", "export"),
    [
        ("/spreadsheets/d/1aB-c/edit?usp=sharing", "/spreadsheets/d/1aB-c/export?format=csv"),
        ("/spreadsheets/u/1/d/1aB-c/edit#gid=42", "/spreadsheets/d/1aB-c/export?format=csv&gid=42"),
        ("/spreadsheets/d/e/2PACX/pubhtml?gid=7", "/spreadsheets/d/e/2PACX/pub?output=csv&gid=7&single=true"),
    ],
)
async def test_a_sheets_share_link_gives_its_tab_once_it_is_shared(site, other_site, link, export):
    site.redirect(export.partition("?")[0], other_site.serve(LOGIN))
    assert await reason(csv=site.url + link) == Mentions("login page", "anyone with the link")
    other_site.serve("Date,Leads\n2024-03-01,4\n")
    assert await figures(csv=site.url + link) == [("2024-03-01", 4)]
    assert site.requests[-1].path_qs == export


def each_kind(address):
    return [{key: value or address for key, value in source.items()} for source in WEB]


@pytest.mark.parametrize(
    ("way", "facts"),
    [
        ("hangs", ("did not finish", "1s")),
        ("stalls", ("did not finish", "1s")),
        ("breaks", ("broke off",)),
        ("fails", ("500 Internal Server Error",)),
        ("missing", ("404 Not Found",)),
        ("circles", ("redirects over 5 times",)),
        ("wants-login", ("login page",)),
        ("floods", ("sent over", "MB")),
        ("unpacks", ("sent over", "MB")),
    ],
)
async def test_a_server_that_misbehaves_is_a_failure_with_the_reason(site, way, facts):
    settings = IMPATIENT if way in ("hangs", "stalls") else None
    said = await asyncio.gather(
        *(reason(settings=settings, **each) for each in each_kind(f"{site.url}/{way}"))
    )
    assert said == [Mentions(*facts)] * 3


async def test_sources_that_hang_keep_no_other_waiting(site):
    hanging = [asyncio.create_task(reason(json=f"{site.url}/hangs")) for _ in range(20)]
    address = site.serve(7)
    assert await asyncio.gather(*(figures(json=address) for _ in range(50))) == [[(7,)]] * 50
    assert not any(each.done() for each in hanging)
    site.closing.set()
    await asyncio.gather(*hanging)
