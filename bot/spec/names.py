"""The rules for slugs, for the names of metrics, steps and routes, and for Slack ids."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

from bot.lib.validation import shown
from bot.spec.values import shaped

LONGEST_SLUG = 48
# These stand where a slug could in a command, as in `digest here`.
COMMAND_WORDS = ("here", "now", "off", "all")
# A ping's own endings, and exit statuses, never name a route there.
ROUTE_IN_ADDRESS = r"(?!(?i:start|fail|log|-?[0-9]+(\.0)?)$)[\w.-]{1,64}"
FINDING_A_USER_ID = "in Slack, open the person's profile, press ⋮ and choose Copy member ID"


def slugify(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    unaccented = "".join(char for char in letters if not unicodedata.combining(char) and char not in "'’")
    slug = "-".join(re.findall(r"[a-z0-9]+", unaccented))[:LONGEST_SLUG].rstrip("-")
    while slug.endswith("-pulse"):
        slug = slug.removesuffix("-pulse")
    if slug in COMMAND_WORDS or slug.isdigit():
        return f"goal-{slug}"[:LONGEST_SLUG]
    return slug or "goal"


def name_from_slug(slug: str) -> str:
    return " ".join(re.split(r"[-_]+", slug)).strip().capitalize()


def _slug(slug: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", slug):
        cause = "must be lower-case letters and digits, with - or _ after the first"
    elif len(slug) > LONGEST_SLUG:
        cause = f"is longer than {LONGEST_SLUG} characters"
    elif slug.endswith("-pulse"):
        cause = "ends in -pulse, which Pulse adds itself"
    elif slug in COMMAND_WORDS or slug.isdigit():
        cause = "would be taken for part of a command"
    else:
        return slug
    raise ValueError(f"{shown(slug)} {cause}; try {slugify(slug)}.")


Slug = Annotated[str, AfterValidator(_slug)]
Name = Annotated[
    str, shaped(r"[\w.-]{1,64}", "cannot be a name; use up to 64 letters, digits, _, - and dots")
]
UserId = Annotated[
    str, shaped(r"[UW][A-Z0-9]{1,30}", f"is not a Slack user id such as U012ABCDEF; {FINDING_A_USER_ID}")
]
