"""What credentials look like, as patterns.

Where a pattern has groups, only the last that matched is secret. To stay linear, a pattern that can still
fail after an unbounded repeat must be unable to start again inside that repeat. Python 3.9 has no
possessive repeats or atomic groups.
"""

from collections.abc import Iterable, Iterator

# Keys that name their issuer: how each may start, and what follows.
_KEYS = {
    "pulse_": r"[\w-]{43,}",
    "whsec_": r"[\w+/=]{24,}",
    "xoxe.xox xox xapp xwfp": r"[a-z]?-[\w%-]{8,}",
    "sk-ant-": r"[\w-]{8,}",
    "sk_live_ sk_test_ rk_live_ rk_test_": r"\w{16,}",
    "ghp_ gho_ ghu_ ghs_ ghr_": r"\w{30,}",
    "github_pat_": r"\w{22,}",
    "glpat- gldt- glrt- glptt- glcbt- gloas-": r"[\w-]{20,}(?:\.[\w-]+)*",
    "ya29. GOCSPX- hvs. dckr_pat_ pypi-AgE xkeysib- sntrys_ sntryu_ ATATT3": r"[\w=-]{24,}",
    "SG.": r"[\w-]{22}\.[\w-]{43}",
    "npm_ hf_ gsk_ r8_ ntn_ lin_api_ pplx- sbp_ glsa_ dop_v1_ shpat_ shpss_": r"[A-Za-z0-9]{32}\w*",
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{58}",
}

_LOOKUP_KEYS = "primary foreign sort partition cache public idempotency object issue"
_NOT_A_LOOKUP_KEY = "".join(rf"(?<!(?i:{word}))(?<!(?i:{word})[_-])" for word in _LOOKUP_KEYS.split())
# How the name of a secret ends. A name in capitals is a setting's, where `_KEY` and `_PASS` are secrets.
SECRET_NAME = (
    r"(?:(?i:passw(?:or)?d|passphrase|secret|token|credentials?"
    r"|(?:api|access|account|app|auth|client|encryption|licen[cs]e|master|private|secret|signing)[_-]?key"
    r"|(?:admin|db|ftp|mail|redis|smtp|ssh|user)[_.-]?(?:pass|pwd))"
    rf"|_(?:PASS|PWD|AUTH|COOKIE)|_{_NOT_A_LOOKUP_KEY}KEY|Pwd)"
    r"(?i:[_-]?(?:base|value)|_\d)?"
)
_NAME_HINTS = "pass pwd secret token credential key auth cookie"
_QUOTE = r"\\?[\"']"
_IS = rf"(?:{_QUOTE})? ?(?:=>|[:=]) ?"
# A switch, a small number, or what only stands for a secret.
_NO_SECRET = (
    r"(?!(?:(?i:true|false|yes|no|none|null|nil|undefined)|\d{1,3}|\d{1,9}\.\d{1,9}|\*{1,40}"
    r"|\$\{\w{1,80}\}|\$[A-Z_]{1,80}|<[\w -]{1,40}>)[,;.)}]{0,3}"
    r"(?=[\s\"']|$|&(?:&|[\w.-]{1,40}=)))"
)
_NO_PROSE = (
    r"(?!(?:-|[A-Z_]{1,20}(?![^\s\]])|(?i:is|was|to|or|and|not|must|needs|requires|required|missing|invalid"
    r"|expired|incorrect|unset|empty|option|flag|argument|for|with|instead)\b))"
)
_QUOTED = rf"(?:\\\"([^\"\\\n]+)|\"{_NO_SECRET}((?:\\.|[^\"\\\n]+)+)|'{_NO_SECRET}([^'\n]+))"
# Between two words of a command, as a shell or a list shows it.
_THEN = r"(?: |[\"'], ?)"
_ARGUMENT = rf"(?:{_QUOTED}|{_NO_SECRET}{_NO_PROSE}([^\s\"']+))"
_RANDOM = r"(?=[\w+/%-]{0,40}?[A-Za-z0-9]{16})(?=[^\s\d]{0,40}\d)([\w+/%-]{16,}=*)"


def _option(program: str, option: str) -> str:
    """An option that takes a secret only in this program's command line."""
    return rf"\b{program}{_THEN}(?:(?!{program}{_THEN})(?:\\\r?\n|[^\n|;]))*?(?<=[ \"']){option}"


# Each is some words, of which the text must hold one, and a pattern. Like the keys, these cannot be mistaken.
_CERTAIN = (
    ("ping", r"(?:/ping|hc-ping\.com)/([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"),
    ("/email/", r"/email/(?:answer|stop)/([\w.]{40,})"),
    ("@", r"://[^\s:/\"]*:([^\s/\"]+)@"),
    # Some of it must be random, for an article's address may start the same way.
    ("sk-", r"\bsk-(?=[\w-]{0,80}?(?:[a-z\d][A-Z]|[A-Za-z\d]{20}|[a-f\d]{12}))[\w-]{32,}"),
    ("-----begin", r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(.+?)(?:-----END|\Z)"),
    ("hooks.slack", r"hooks\.slack(?:-gov)?\.com/[a-z]{1,12}/([\w/-]{16,})"),
)
# These are guesses, or may be part of a link that someone has to open.
_LIKELY = (
    ("akia asia aiza", r"(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}"),
    ("@", r"://([A-Za-z0-9]{24,})@"),
    ("/api/webhooks/", r"/api/webhooks/\d{1,24}/([\w-]{32,})"),
    ("/webhook-waiting/", r"/webhook-waiting/([^\s\"']+)"),
    (":aa", r"(?<=\d{8}):(AA[\w-]{33})"),
    ("eyj", r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    (
        "authorization",
        rf"(?i)authorization{_IS} {{0,3}}[\"']?(?:bearer|basic|token|bot|apikey) {{1,4}}([^\s\"']+)",
    ),
    ("bearer", r"(?i)bearer {1,4}([\w.~+/=-]{16,})"),
    ("cookie", rf"(?i:cookie){_IS}[\"']?([\w.-]{{1,80}}=[^\r\n\"']+)"),
    ("cookie", rf"(?i:cookies?){_IS}\{{([^{{}}\n]+)"),
    # Only in a URL's query does & end a value.
    (
        _NAME_HINTS,
        rf"([?&][\w.\[-]{{0,60}}?)?{SECRET_NAME}"
        rf"(?:{_IS}{_QUOTED}|=(?!=?[> ]|\\\"){_NO_SECRET}((?(1)[^\s&\"']+|[^\s\"']+)))",
    ),
    # A digit tells a value from prose such as "bad token: authentication failed".
    (_NAME_HINTS, rf"{SECRET_NAME}(?: ?[:=] |\": ?)(?=\S{{0,40}}\d){_NO_SECRET}([^\s\"']{{8,}})"),
    # So does its being one word, after a name that prose does not use.
    (
        _NAME_HINTS,
        rf"(?m){SECRET_NAME}(?i:(?<!\btoken)(?<!\bsecret)(?<!\bcredentials)) ?[:=] "
        rf"{_NO_SECRET}{_NO_PROSE}([^\s\"']+)(?:\r?$|(?<=[,;]) )",
    ),
    ("</", rf"{SECRET_NAME}>([^<>\s]+)</"),
    # These names are often no secret's, so the value must look like one.
    (
        "key pass auth sig session",
        rf"(?i:{_NOT_A_LOOKUP_KEY}key|pass|auth|authorization|sig|signature|session_?id){_IS}[\"']?{_RANDOM}",
    ),
    ("--", rf"(?<![\w-])--(?:[a-z-]{{0,30}}{SECRET_NAME}{_THEN}|pass(?:=|{_THEN})){_ARGUMENT}"),
    (
        "curl",
        _option(
            "curl",
            rf"(?:-[a-zA-Z]{{0,6}}u{_THEN}?|--(?:proxy-)?user(?:=|{_THEN}))[\"']?"
            # With no password, the user's name is the key.
            rf"(?:[^\s:]{{0,200}}:{_NO_SECRET}([^\s\"']+)|([^\s:$\"']{{1,200}}):(?![^\s\"']))",
        ),
    ),
    ("curl", _option("curl", rf"(?:-b|--cookie){_THEN}(?=\S{{1,80}}=){_ARGUMENT}")),
    ("mysql", _option("mysql(?:dump|admin)?", rf"-p(?![\"'][,\]]){_ARGUMENT}")),
    ("sshpass login", _option(f"(?:sshpass|docker{_THEN}[\"']?login)", rf"-p{_THEN}?{_ARGUMENT}")),
    ("redis-cli", _option("redis-cli", rf"-a{_THEN}{_ARGUMENT}")),
    ("login", r"\bmachine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (\S+)"),
)

_STARTS = [(start, rest) for starts, rest in _KEYS.items() for start in starts.split()]


def certain_shapes(text: str) -> Iterator[str]:
    yield from (start.replace(".", r"\.") + rest for start, rest in _STARTS if start in text)
    yield from _hinted_at(text, _CERTAIN)


def likely_shapes(text: str) -> Iterator[str]:
    return _hinted_at(text, _LIKELY)


def _hinted_at(text: str, shapes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The patterns that could match. Most text needs none, and so none is compiled or run."""
    holds = text.lower().__contains__
    return (pattern for hints, pattern in shapes if any(map(holds, hints.split())))
