"""What credentials look like, as patterns. Workflows import this: standard library only.

Where a pattern has groups, only the one that matched is secret. To stay linear, a pattern that can still
fail after an unbounded repeat must be unable to start again inside that repeat.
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

_NOT_A_LOOKUP_KEY = "".join(
    rf"(?<!(?i:{word}))(?<!(?i:{word})[_-])"
    for word in (
        "primary",
        "foreign",
        "sort",
        "partition",
        "cache",
        "public",
        "idempotency",
        "object",
        "issue",
    )
)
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
    r"|\$\{\w{1,80}\}|\$[A-Z_]{1,80}|<[\w -]{1,40}>)[,;.)}]{0,3}(?![^\s&\"']))"
)
_NO_PROSE = (
    r"(?!(?:-|[A-Z_]{1,20}(?![^\s\]])|(?i:is|was|to|or|and|not|must|needs|requires|required|missing|invalid"
    r"|expired|incorrect|option|flag|argument|for|with|instead)\b))"
)
_QUOTED = rf"(?:\\\"([^\"\\\n]+)|\"{_NO_SECRET}((?:\\.|[^\"\\\n])++)|'{_NO_SECRET}([^'\n]+))"
_ARGUMENT = rf"(?:{_QUOTED}|{_NO_SECRET}{_NO_PROSE}([^\s\"']+))"
_RANDOM = r"(?=[\w+/%-]{0,40}?[A-Za-z0-9]{16})(?=[^\s\d]{0,40}\d)([\w+/%-]{16,}=*)"


def _option(program: str, option: str) -> str:
    """An option that takes a secret only in this program's command line."""
    return rf"\b{program} (?:(?!{program} )(?:\\\r?\n|[^\n|;]))*?(?<= ){option}"


# Each is some words, of which the text must hold one, and a pattern. Like the keys, these cannot be mistaken.
_CERTAIN = (
    ("ping", r"(?:/ping|hc-ping\.com)/([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"),
    ("/email/", r"/email/(?:answer|stop)/([\w.]{40,})"),
    ("@", r"://[^\s:/\"]*+:([^\s/\"]+)@"),
    ("sk-", r"\bsk-[\w-]{32,}"),
    ("-----begin", r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(.+?)(?:-----END|\Z)"),
    ("hooks.slack", r"hooks\.slack(?:-gov)?\.com/[a-z]{1,12}/([\w/-]{16,})"),
)
# These are guesses, or may be part of a link that someone has to open.
_LIKELY = (
    ("akia asia aiza", r"(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}"),
    ("@", r"://([A-Za-z0-9]{24,}+)@"),
    ("/api/webhooks/", r"/api/webhooks/\d{1,24}/([\w-]{32,})"),
    ("/webhook-waiting/", r"/webhook-waiting/([^\s\"']+)"),
    (":aa", r"(?<=\d{8}):(AA[\w-]{33})"),
    ("eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"),
    (
        "authorization",
        rf"(?i)authorization{_IS} {{0,3}}[\"']?(?:bearer|basic|token|bot|apikey) {{1,4}}([^\s\"']+)",
    ),
    ("bearer", r"(?i)bearer {1,4}([\w.~+/=-]{16,})"),
    ("cookie", rf"(?i:cookie){_IS}[\"']?([\w.-]{{1,80}}=[^\r\n\"']+)"),
    (_NAME_HINTS, rf"{SECRET_NAME}(?:{_IS}{_QUOTED}|=(?!=?[> ]|\\\"){_NO_SECRET}([^\s&\"']+))"),
    # A digit tells a value from prose such as "bad token: authentication failed".
    (_NAME_HINTS, rf"{SECRET_NAME}(?: ?[:=] |\": ?)(?=\S{{0,40}}\d){_NO_SECRET}([^\s\"']{{8,}})"),
    ("password:", rf"(?m)^ {{0,40}}\w{{0,40}}(?:password|PASSWORD): {_NO_SECRET}{_NO_PROSE}(\S++)\r?$"),
    ("</", rf"{SECRET_NAME}>([^<>\s]++)</"),
    # These names are often no secret's, so the value must look like one.
    (
        "key pass auth sig session",
        rf"(?i:{_NOT_A_LOOKUP_KEY}key|pass|auth|authorization|sig|signature|session_?id){_IS}[\"']?{_RANDOM}",
    ),
    ("--", rf"(?<![\w-])--(?:[a-z-]{{0,30}}{SECRET_NAME} |pass[ =]){_ARGUMENT}"),
    (
        "curl",
        _option(
            "curl", rf"(?:-[a-zA-Z]{{0,6}}u ?|--(?:proxy-)?user[ =])[^\s:]{{0,200}}:{_NO_SECRET}([^\s\"']+)"
        ),
    ),
    ("curl", _option("curl", rf"(?:-b|--cookie) (?=\S{{1,80}}=){_ARGUMENT}")),
    ("mysql", _option("mysql(?:dump|admin)?", rf"-p{_ARGUMENT}")),
    ("sshpass login", _option("(?:sshpass|docker login)", rf"-p ?{_ARGUMENT}")),
    ("redis-cli", _option("redis-cli", rf"-a {_ARGUMENT}")),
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
