"""Sources as people give them in Slack: an address, pasted."""

import re
from urllib.parse import urlsplit

from bot.lib.phrases import visible
from bot.spec.sources import SourceKind, SourceSpec
from pulse.errors import Refusal
from pulse.masking import mask

_LINK = re.compile(r"<([^<>|]+)(?:\|[^<>]*)?>|\[[^\]]*\]\((\S+)\)")
_HOST_FIRST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?].*)?")
_WITH_A_USER = re.compile(r"\w+://[^/?#]*@")
_SPREADSHEET = re.compile(r"(?i)//docs\.google\.com/|[./=:](csv|tsv|xlsx)([?&#]|$)")
_JSON = re.compile(r"(?i)[./=]json([?&#]|$)")


def pasted_address(typed: str) -> str:
    """Takes the address out of a link's markup or of quotes, and gives one that has no scheme https."""
    address = visible(typed).strip().strip("`\"'“”")
    if link := _LINK.fullmatch(address):
        address = link[1].replace("&amp;", "&") if link[1] else link[2]
    if "${" in address:
        raise Refusal("Only workflow.yml can use ${NAME}; give a plain address.", field="address")
    if _HOST_FIRST.fullmatch(address):
        address = f"https://{address}"
    if _WITH_A_USER.match(address):
        raise Refusal("An address with a login belongs in workflow.yml; give one without.", field="address")
    if not re.fullmatch(r"(?i)https?://\S+", address) or not _has_a_host(address):
        raise Refusal("That is not a web address; paste one link, starting with https://.", field="address")
    return address


def likely_kinds(address: str) -> list[SourceKind]:
    """What an address may serve, in the order in which to try."""
    if _SPREADSHEET.search(address):
        return [SourceKind.CSV]
    return [SourceKind.JSON] if _JSON.search(address) else [SourceKind.JSON, SourceKind.CSV]


def is_plain(source: SourceSpec) -> bool:
    """Whether a form can show and change it: it is only an address, with nothing like a credential."""
    address = source.address
    guarded = source.headers or "${" in address or _WITH_A_USER.match(address) or mask(address) != address
    return source.kind in (SourceKind.CSV, SourceKind.JSON) and not guarded


def _has_a_host(address: str) -> bool:
    try:
        return bool(urlsplit(address).hostname)
    except ValueError:
        return False
