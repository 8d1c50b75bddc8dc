"""The secrets that Pulse knows are masked, whichever way the text comes in."""

from urllib.parse import quote

KEY = "correct/horse+battery9"


def naming(*names):
    return {"steps": {"sync": {"command": ["true"], "env": {name: f"${{{name}}}" for name in names}}}}


async def test_a_setting_in_a_pings_body_reaches_neither_the_store_nor_a_dm(world):
    letter = await world.goal()
    for _ in range(2):
        await world.http.post(f"{letter.ping_url}/fail", data=f"Refused {world.slack.signing_secret}")
        await world.wait(minutes=1)
    assert "Refused [masked]" in world.news()[0].shown
    assert world.slack.signing_secret not in world.stored()


async def test_one_goals_secret_is_masked_in_what_another_sends_and_in_typed_words(world, monkeypatch):
    monkeypatch.setenv("CRM", KEY)
    await world.goal("crm", **naming("CRM"))
    letter = await world.goal()
    await letter.run("failed", error=f"GET /?k={quote(KEY, safe='')}", log="." * 20_000 + KEY)
    await letter.report(5, action=f"mailed with {KEY}")
    await letter.ask(f"Replace {KEY}?", blocks="publishing")
    await world.say(f"report substack subscribers unavailable {KEY} expired")
    stored = world.stored()
    assert "battery9" not in stored
    assert all(words in stored for words in ("k=[masked]", "mailed with [masked]", "Replace [masked]?"))


async def test_a_secret_added_to_the_env_file_is_masked_and_so_is_the_one_it_replaced(world, monkeypatch):
    monkeypatch.chdir(world.home)
    letter = await world.goal(**naming("CRM"))
    for key in ("f1rst-k3y", "s3cond-k3y"):
        (world.home / ".env").write_text(f"CRM={key}")
        await world.settle()
    run = await letter.run("failed", error="f1rst-k3y, then s3cond-k3y")
    assert run["error"] == "[masked], then [masked]"


async def test_a_plain_setting_spoils_no_text_unless_it_is_named_as_a_secret(world, monkeypatch):
    settings = {"STAGE": "production", "SITE": "https://example.com", "SHOP_PASSWORD": "swordfish"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    letter = await world.goal(**naming(*settings))
    run = await letter.run("failed", error="production refused swordfish at https://example.com/shop")
    assert run["error"] == "production refused [masked] at https://example.com/shop"


async def test_one_goals_plain_setting_spoils_no_link_or_option_of_another(world, monkeypatch):
    monkeypatch.setenv("CMS_URL", "https://cms.example.com/preview")
    monkeypatch.setenv("LIST", "weekly-letter")
    await world.goal("crm", **naming("CMS_URL", "LIST"))
    letter = await world.goal()
    options = ["weekly-letter", "daily-letter"]
    await letter.ask("Send https://cms.example.com/preview/7?token=abc to which?", options, blocks="sending")
    [card] = world.news()
    assert "https://cms.example.com/preview/7?token=abc" in card.shown
    assert card.buttons[:2] == options
