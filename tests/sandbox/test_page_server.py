"""What the page's server gives out and takes in, with no browser."""

import aiohttp
import pytest

from sandbox.page.composer import encode


@pytest.fixture
async def http(slack):
    async with aiohttp.ClientSession(slack.origin) as session:
        yield session


async def gesture(http, **fields):
    return await (await http.post("/page/gesture", json=fields)).json()


async def test_the_page_may_load_only_its_own_files(http):
    assert "default-src 'self'" in (await http.get("/")).headers["Content-Security-Policy"]
    assert (await http.get("/static/main.js")).content_type == "text/javascript"
    assert (await http.get("/static/..%2Fserver.py")).status == 404


@pytest.mark.parametrize("headers", [{"Host": "rebound.test"}, {"Origin": "https://elsewhere.test"}])
async def test_another_site_can_neither_read_nor_act(slack, http, headers):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await http.ws_connect("/page/live", headers=headers)
    said = {"kind": "send", "user": "UANA", "channel": "CGOALS", "text": "hi"}
    assert (await http.post("/page/gesture", json=said, headers=headers)).status == 403
    assert slack.messages("CGOALS") == []


async def test_a_person_sees_and_reaches_only_what_is_theirs(slack, http):
    for_ana = slack.post(slack.dm("UANA"), "UBOT", text="for Ana")
    slack.post("CGOALS", "UBOT", text="whispered to Ana", only_for="UANA")
    public = slack.post("CGOALS", "UBOT", text="for all")
    async with http.ws_connect("/page/live?user=UBEN") as socket:
        assert [each["id"] for each in (await socket.receive_json())["messages"]] == [public.ts]
    sent = await gesture(http, kind="send", user="UBEN", channel=for_ana.channel, text="hi")
    assert sent == {"problem": "You are not in that channel."}
    control = {"block_id": "b", "action_id": "a"}
    pressed = await gesture(http, kind="operate", user="UBEN", surface=for_ana.ts, control=control)
    assert pressed == {"problem": "That is no longer on the screen."}


@pytest.mark.parametrize("body", ["", "[]", '{"kind": "send", "user": "UANA"}'])
async def test_a_malformed_gesture_is_a_bad_request(http, body):
    assert (await http.post("/page/gesture", data=body)).status == 400


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("@pulse, ask @Ana Ruiz and @Ana", "<@UBOT>, ask <@URUIZ> and <@UANA>"),
        ("ben@pulse.test @Anabel #goals-old", "ben@pulse.test @Anabel #goals-old"),
        ("@here in #goals", "<!here> in <#CGOALS|goals>"),
        ("<!channel> & co", "&lt;!channel&gt; &amp; co"),
        ("See https://a.test/@ana?b&c.", "See <https://a.test/@ana?b&amp;c>."),
    ],
)
async def test_typed_text_is_sent_as_slack_sends_it(slack, typed, sent):
    slack.add_user("URUIZ", "Ana Ruiz")
    assert encode(slack, typed) == sent
