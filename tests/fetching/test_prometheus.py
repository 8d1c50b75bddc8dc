"""Queries on a real Prometheus."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.facts import Mentions
from tests.fetching.kit import fetched, figures, reason
from tests.servers import Prometheus

QUEUES = {"mail": (3, 4, 5), "sms": (0, 1, 2)}


@pytest.fixture(scope="module")
def url():
    """Each queue's depth two days ago, a day ago and a minute ago."""
    last = int(time.time()) - 60
    samples = [
        f'depth{{queue="{queue}",job="app"}} {value} {last - (2 - place) * 86_400}'
        for queue, values in QUEUES.items()
        for place, value in enumerate(values)
    ]
    server = Prometheus("\n".join(samples))
    yield server.url
    server.remove()


async def test_a_level_comes_with_its_past_days(url):
    today = datetime.now(UTC).date()
    before, yesterday = (str(today - timedelta(days=ago)) for ago in (2, 1))
    assert await figures(prometheus=url, query="sum(depth)") == [(before, 3), (yesterday, 5), (7,)]


async def test_a_scalar_is_a_reading_and_a_vector_has_labels(url):
    assert await figures(prometheus=f"{url}/graph", query="scalar(min(depth))", kind="count") == [(2,)]
    assert sorted(await figures(prometheus=url, query="depth", kind="count")) == [
        ("app", "mail", 5),
        ("app", "sms", 2),
    ]
    got = await fetched(prometheus=f"{url}/api/v1/query", query="depth > 4", labels="queue")
    assert [(each.labels, each.value) for each in got.readings] == [({"queue": "mail"}, 5)]


@pytest.mark.parametrize(
    ("query", "facts"),
    [
        ("dept", ("matches no series", "vector(0)")),
        ("sum(depth) * 0 / 0", ("NaN", "not a number")),
        ("sum(depth) / 0", ("+Inf", "too large")),
        ("depth[1h]", ("a range", "avg_over_time")),
        ("sum(depth", ("could not run the query", "parse error")),
    ],
)
async def test_what_is_not_a_number_is_a_failure(url, query, facts):
    assert await reason(prometheus=url, query=query) == Mentions(*facts)


async def test_it_is_followed_through_a_redirect_and_told_from_another_server(url, site):
    site.redirect("/api/v1/query", f"{url}/api/v1/query?query=sum(depth)")
    got = await fetched(prometheus=site.url, query="sum(depth)")
    assert ([each.value for each in got.readings], got.remarks) == (
        [7],
        [Mentions("history was left out", "404")],
    )
    site.serve({"status": "success", "data": 5}, "/api/v1/query")
    assert await reason(prometheus=site.url, query="1") == Mentions("not Prometheus’s")
