"""Where a source that was given in Slack may lead. Only the tests' own servers are ever named to `fetch`."""

import pytest

from bot.config.callback_urls import is_under
from bot.lib.addresses import is_public
from tests.facts import Mentions
from tests.fetching.kit import figures, reason

PUBLIC = "8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1"
NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.200 198.18.0.1 224.0.0.1
    240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 2001:db8::1 ::ffff:127.0.0.1
    ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1
    2001:0:808:808::1
    2606:4700::5efe:10.0.0.1 127.1 2130706433 localhost
"""


def test_only_the_internets_addresses_are_public_however_they_are_wrapped():
    assert [each for each in (PUBLIC + NOT_PUBLIC).split() if is_public(each)] == PUBLIC.split()


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://stats.internal/public/a.csv?x=1", True),
        ("http://STATS.internal:80/public", True),
        ("https://stats.internal/public/a.csv", False),
        ("http://stats.internal:81/public/a.csv", False),
        ("http://stats.internal.example.com/public/a.csv", False),
        ("http://stats.internal@example.com/public/a.csv", False),
        ("http://stats.internal/publicity", False),
        ("http://stats.internal/public/%2e%2e/private", False),
    ],
)
def test_a_prefix_is_a_scheme_a_host_a_port_and_whole_segments(url, allowed):
    assert is_under(url, ["http://stats.internal/public"]) is allowed


@pytest.mark.parametrize("kind", ["json", "csv", "prometheus"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
async def test_this_machine_is_not_asked_by_any_name(site, kind, host):
    source = {kind: f"http://{host}:{site.port}/data"} | ({"query": "1"} if kind == "prometheus" else {})
    assert await reason(by_operator=False, **source) == Mentions(
        "not on the public internet", "PULSE_SOURCE_URLS"
    )
    assert site.requests == []


async def test_the_operators_prefix_lets_an_address_in_and_each_redirect_is_checked(site, other_site):
    how = {"by_operator": False, "settings": {"pulse_source_urls": f"{site.url}/public/"}}
    site.serve(7, "/public/users")
    assert await figures(json=site.redirect("/public/old", "users"), **how) == [(7,)]

    for beyond in (site.serve(8, "/private"), "/public/../private", other_site.serve(9, "/public/users")):
        said = await reason(json=site.redirect("/public/out", beyond), **how)
        assert said == Mentions("redirects to", "not on the public internet")
    assert other_site.requests == []
    assert "/private" not in [each.path for each in site.requests]


async def test_slack_gets_no_secret_no_header_and_no_sql(site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "k3y-0f-the-shop")
    how = {"by_operator": False, "settings": {"pulse_source_urls": site.url}}
    assert await reason(json=site.url + "/data?key=${SHOP_KEY}", **how) == Mentions("Slack", "no ${NAME}")
    assert await reason(json=site.url, headers={"X-Key": "${SHOP_KEY}"}, **how) == Mentions("no headers")
    assert await reason(sql="select 1", database="data.db", **how) == Mentions("cannot be SQL")
    assert site.requests == []
    assert await reason(json=site.serve(7), path="[@, @] | [@, @]", **how) == Mentions("at most one list")


async def test_headers_follow_a_redirect_only_within_their_origin(site, other_site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "k3y-0f-the-shop")
    site.redirect("/moved", other_site.redirect("/on", site.serve(7)))
    address = site.redirect("/old", "/moved")
    assert await figures(json=address, headers={"X-Key": "Key ${SHOP_KEY}"}) == [(7,)]
    sent = [each.headers.get("X-Key") for each in (*site.requests, *other_site.requests)]
    assert sent == ["Key k3y-0f-the-shop", "Key k3y-0f-the-shop", None, None]
