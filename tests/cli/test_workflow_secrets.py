import pytest

from pulse.masking import looks_secret, mask, mask_known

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
        ("DB_PASS={} ./load", "hunter"),
        ("export STRIPE_KEY={}", "abcdef"),
        ("SECRET_KEY_BASE={}", FILLER),
        ("AccountName=shop;AccountKey={}", FILLER + "=="),
        ("Server=db;Uid=me;Pwd={}", "hunter"),
        ("mailgun_key: {}", FILLER[:32]),
        ("GET /blob?sv=2027&sig={}&se=1", FILLER[:40] + "%3D"),
        ("psql --password {} --host db", "x"),
        ("deploy --client-secret '{}' now", "two words"),
        ("deploy --api-key={} now", "abc"),
        ("curl -fsS -u ana:{} https://example.com", "hunter"),
        ("curl https://example.com \\\n  --user 'ana:{}'", "hunter"),
        ("curl -b '{}' https://example.com", "sid=abc; theme=dark"),
        ("mysqldump -u root -p{} shop", "hunter"),
        ("sshpass -p {} ssh host", "hunter"),
        ("> Cookie: {}\r\n> Accept: */*", "sid=abc; theme=dark"),
        ("{{'Set-Cookie': '{}'}}", "sid=abc; HttpOnly"),
        ("X-Api-Key: {}", FILLER[:12]),
        ("Authorization: {}", FILLER[:32]),
        ("db:\n  password: {}\n  port: 5432", "hunter"),
        ('"{{\\"token\\": \\"{}\\"}}"', "abc"),
        ('{{"password": "{}", "user": "ana"}}', 'a\\"b'),
        ("<password>{}</password>", "hunter"),
        ("machine example.com login ana password {}", "hunter"),
        ("https://{}@sentry.example.com/1", FILLER[:32]),
        ("https://discord.com/api/webhooks/123/{}", FILLER),
        ("https://api.telegram.org/bot123456789:{}/getMe", "AA" + FILLER[:33]),
        ("cloning with {}.", "glpat-" + FILLER[:20]),
        ("Command '['curl', '-u', 'bob:{}', '-s']' returned 22", "hunter2"),
        ("Command '['psql', '--password', '{}']' returned 1", "hunter3"),
        ('["docker","login","-p","{}"]', "hunter"),
        ("['mysql', '-p{}', 'shop']", "hunter"),
        ("curl -u {}: https://example.com", "sk123abc"),
        ("DB_PASS={} ./load", "p4ss&w0rd-tail"),
        ("DB_PASS={}", "12&hunter"),
        ("GET /?page=2&db_pass={}&sort", "hunter"),
        ("get(cookies={{{}}}, timeout=3)", "'session': 'abc123def456'"),
        ("Refused, with DB_PASS: {}", "letters"),
        ("DB_PASSWORD = {}\n", "letters"),
        ("key {}", "sk-proj-" + "aB-3_" * 9),
        ("key {}", "sk-" + "0123456789abcdef" * 2),
        ("{}", "npm_" + FILLER[:36]),
        ("{}", "hf_" + FILLER[:34]),
        ("{}", "SG." + FILLER[:22] + "." + FILLER[:43]),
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
        "tests_passed=12 TESTS_PASS=12 first_pass=done bypass=cache max_tokens=100 tokens=5000",
        "METRIC: cost_per_token=0.002 pass_rate=0.98",
        "primary_key=id sort_key= sort_key=name PRIMARY_KEY=id SORT_KEY=created_at key=value",
        f"cache_key={FILLER[:32]} idempotencyKey={FILLER[:32]} commit={FILLER[:40]}",
        "key=reports/2027/01/subscribers.csv key: daily-2027-01-04",
        "PWD=/srv/letter OLDPWD=/srv",
        "Settings(token=None, secret=False)",
        'if token == other: {"token": null, "password": ""}',
        "API_KEY=${API_KEY} --token $TOKEN password=*** --password <your password>",
        "usage: load [--token TOKEN] [--password-stdin] [--no-password --quiet]; --password is required",
        "docker run -u 1000:1000 -p 80:80 app; date -u +%H:%M; curl example.com | sort -u a:b",
        "mysql -u root -p shop; curl -b jar.txt example.com",
        "Cookie: the banner was accepted",
        "password: required",
        "bad token: revoked",
        "sh: API_KEY: parameter not set",
        "['mysql', '-p', 'shop'] cookies={} curl -u $KEY: example.com /?token=null&page=2",
        "https://blog.example.com/sk-hynix-earnings-beat-expectations-in-q4-2026",
        "npm_config_cache=/tmp hf_hub_download ssh://git@example.com/shop",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text, ["", " "]) == text


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        *(
            ("LIST", each, False)
            for each in ("weekly-letter", "us-east-1", "Weekly Letter", "/srv/letter/out")
        ),
        *(("TO", each, False) for each in ("letter@example.com", "https://cms.example.com/preview?lang=en")),
        *(("CRM", each, True) for each in ("Summer2027!", FILLER[:12], "correct-horse-battery-staple")),
        *(("CRM", f"https://{each}", True) for each in ("a:b@db", "db/?token=abc", f"db/{FILLER[:12]}")),
        *((each, "weekly-letter", True) for each in ("KEY", "DB_PW", "PASSWORD_PROD", "CRM_WEBHOOK_URL")),
    ],
)
def test_a_variable_is_a_secret_by_its_name_or_by_its_value(name, value, secret):
    assert looks_secret(name, value) is secret


def test_known_values_that_overlap_leave_nothing_showing():
    assert mask("<abc.def> abcxd", iter(["abc.d", "c.def"])) == "<[masked]> abcxd"


def test_masking_known_values_only_leaves_a_link_whole():
    link = f"https://example.com/preview?token={FILLER}"
    assert mask_known(f"{link} by hunter2", ["hunter2"]) == f"{link} by [masked]"


@pytest.mark.parametrize(
    "piece",
    [
        *("a", "eyJ", "://a:", "://", "token: ", "bearer ", "pulse_ ", "-----BEGIN "),
        *("curl ", "curl -u ", "mysql ", "--", "token>", "key=", "cookie:", "password: "),
        *("'curl', ", "'curl', '-u', ", "?a", "&token", "cookies={", "sk-", "DB_PASS: a"),
    ],
)
def test_a_flood_of_near_misses_finishes(piece):
    """A quadratic pattern would take many minutes."""
    assert mask("@ </ " + piece * (300_000 // len(piece)) + "\n end").endswith(" end")
