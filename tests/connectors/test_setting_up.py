import pytest
from standardwebhooks import Webhook

from tests.connectors.kit import signing_secret
from tests.folder.kit import parse, refusal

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
    await world.say("run draft")
    assert second != first
    assert Webhook(second).verify(far.received[0].raw, far.received[0].headers)["step"] == "draft"
