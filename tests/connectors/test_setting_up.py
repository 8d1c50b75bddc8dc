import pytest
from standardwebhooks import Webhook

from bot.config.settings import read_settings
from pulse.errors import Refusal
from tests.connectors.kit import signing_secret
from tests.folder.kit import parse, refusal
from tests.world import DEV

STEP = "steps:\n  a:\n    "


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("github: {repo: acme/letter}", "give a token, a hook_secret or both"),
        ("github: {repo: acme/letter, token: moonlit}", "write ${NAME}"),
        ("github: {repo: acme/letter, hook_secret: moonlit}", "write ${NAME}"),
        ("github: {repo: acme/.., token: '${T}'}", "write owner/name"),
        ("github: {repo: a/b, token: '${T}', workflows: {.github/workflows/a.yml: a}}", "its name alone"),
        (STEP + "github: {repo: a/b, workflow: a.yml, inputs: {key: '${KEY}'}}", "the repository’s own"),
        (STEP + "github: {repo: a/b, workflow: a.yml}\n    env: {A: b}", "give them as inputs"),
        (STEP + "command: [a]\n    headers: {X-Key: b}", "only a webhook has headers"),
        (STEP + "webhook: ${URL}\n    headers: {Webhook-Id: b}", "a header that Pulse sets"),
        (STEP + "webhook: ${URL}\n    headers: {X Key: b}", "cannot name a header"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_mend_and_no_secret(text, mend):
    said = refusal(parse, f"slug: letter\nowner: U012ABCDEF\n{text}\n")
    assert mend in said
    assert "moonlit" not in said


async def test_the_operator_sees_and_replaces_the_signing_secret(far, world, operator):
    await world.goal(steps={"draft": {"webhook": far.url}})
    first = (await operator.pulse("token", "substack", "--signing-secret")).out.strip()
    assert first == await signing_secret(world)
    second = (await operator.pulse("token", "substack", "--new-signing-secret")).out.strip()
    # The operator's clock is the real one, and the world's may have to catch up with what it wrote.
    await world.settle()
    await world.say("run draft")
    assert second != first
    assert Webhook(second).verify(far.received[0].raw, far.received[0].headers)["step"] == "draft"


async def test_the_owner_replaces_the_signing_secret(far, world):
    await world.goal(steps={"draft": {"webhook": far.url}})
    first = await signing_secret(world)
    await world.click(await world.command("connect substack"), "Replace the secret")
    assert await signing_secret(world) != first


def test_a_callback_prefix_that_is_no_address_is_refused_at_the_start():
    with pytest.raises(Refusal, match=r"PULSE_CALLBACKS.*write each like"):
        read_settings(_env_file=None, pulse_callbacks="n8n.example.com")


async def test_doctor_says_what_other_services_need(github, world):
    github.token = "a-newer-token"
    watch = {"repo": "acme/letter", "workflows": {"a.yml": "a"}, "token": "${GITHUB_TOKEN}"}
    await world.goal(steps={"draft": {"webhook": github.url}}, github=watch)
    shown = (await world.command("doctor", user=DEV)).shown
    assert "end as stuck" in shown
    assert "GitHub refuses" in shown
