import pytest

from bot.secrets import mask

FILLER = "a1B2" * 20


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("using {}.", "pulse_" + "-_" + FILLER[:41]),
        ("\x1b[31m{}\x1b[0m", "xoxb-" + FILLER),
        ("'{}'", "xapp-1-" + FILLER),
        ("https://hooks.slack.com/services/{}", "T1/B1/" + FILLER),
        ("key {}", "sk-ant-api03-" + FILLER),
        ("{} ", "ghp_" + FILLER[:36]),
        ("{}", "github_pat_" + FILLER),
        ("id {}", "AKIA" + "X" * 16),
        ("aws_secret_access_key = {}", FILLER[:38] + "/+"),
        ("> Authorization: Bearer {}\r\n", "short"),
        ("{{'authorization': 'Basic {}'}}", "dXNlcjpwYXNz"),
        ("postgres://me:{}@db/app", "p@ss:word"),
        ("smtp://me@example.com:{}@mail", "hunter2"),
        ("curl http://pulse/ping/{}/fail", "0f8fad5b-d9cb-469f-a165-70867728950e"),
        ("GET /stats?api_key={}&page=2", "abc"),
        ('{{"password": "{}"}}', "two words"),
        ("-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----", f"\n{FILLER}\n"),
    ],
)
def test_a_well_known_shape_is_masked_and_its_surroundings_stay(text, secret):
    masked = text.format("[masked]")
    assert mask(text.format(secret)) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "",
        "run 0f8fad5b-d9cb-469f-a165-70867728950e took max_tokens=4096",
        "bad token: authentication failed",
        "http://example.com:8080/people/ada@example.com",
        "a risk-assessment-of-the-quarterly-newsletter-plan",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text, ["", " "]) == text


def test_known_values_that_overlap_leave_nothing_showing():
    assert mask("<abc.def> abcxd", iter(["abc.d", "c.def"])) == "<[masked]> abcxd"


@pytest.mark.parametrize(
    "piece", ["a", "eyJ", "://a:", "://", "token: ", "bearer ", "pulse_ ", "-----BEGIN "]
)
def test_a_megabyte_of_near_misses_finishes(piece):
    """A quadratic pattern would take hours."""
    assert mask(piece * (1_000_000 // len(piece)) + " end").endswith(" end")
