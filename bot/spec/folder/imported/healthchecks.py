"""Reads the list of checks that Healthchecks' API gives at /api/v3/checks/."""

import json
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from bot.lib import phrases
from bot.lib.durations import LONGEST, format_duration
from bot.lib.validation import shown, validated
from bot.spec.folder.imported.jobs import Jobs
from bot.spec.folder.imported.route_names import distinct
from bot.spec.names import slugify
from pulse.errors import Refusal

Seconds = Annotated[int, Field(ge=1, le=LONGEST.total_seconds())]


class _Check(BaseModel):
    name: str | None = None
    slug: str | None = None
    status: str | None = None
    grace: Seconds = 3600
    timeout: Seconds | None = None
    schedule: str | None = None
    tz: str | None = None
    # A read-only key gets none.
    ping_url: str | None = None
    filter_subject: bool | None = None
    filter_body: bool | None = None
    filter_http_body: bool | None = None

    @property
    def schedules(self) -> list[dict[str, str]]:
        grace = {"grace": _duration(self.grace)}
        if lines := [line.strip() for line in (self.schedule or "").splitlines() if line.strip()]:
            # The list does not say which kind it is. Healthchecks itself tells them apart in this way.
            kind = "cron" if len(lines) == 1 and len(lines[0].split()) == 5 else "oncalendar"
            return [{kind: line, "timezone": self.tz or "UTC"} | grace for line in lines]
        if not self.timeout:
            raise Refusal("it has neither a timeout nor a schedule.")
        return [{"every": _duration(self.timeout)} | grace]


def is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def move_checks(text: str, file: Path) -> tuple[Jobs, str]:
    """Gives the jobs, and a line for each that says what its ping URL becomes."""
    jobs, listed = Jobs(), _listed(text, file)
    # A made-up name must not take the slug by which a later check is pinged.
    slugs = {each.get("slug") for each in listed if isinstance(each.get("slug"), str)}
    routes: list[str] = []
    addresses = []
    for place, given in enumerate(listed, 1):
        called = f"Check {place}, {shown(given.get('name') or given.get('slug') or 'unnamed')}"
        try:
            check = validated(_Check, given)
            route = _route(check, [*routes, *map(str, slugs - {check.slug})])
            jobs.add(route, check.schedules, paused=check.status == "paused")
        except Refusal as refusal:
            jobs.left_out.append(f"{called}: {refusal}")
            continue
        routes.append(route)
        old = phrases.one_line(check.ping_url or check.name or route)
        if check.status == "paused":
            jobs.left_out.append(
                f"{called}: it is paused, so its schedule has a # before it in workflow.yml."
            )
        if check.slug and route != check.slug:
            jobs.remarks.append(f"{called}: its slug is taken or cannot be a route, so it is now {route}.")
        if check.filter_subject or check.filter_body or check.filter_http_body:
            jobs.remarks.append(f"{called}: Pulse reads no keywords or email; have it ping /fail to fail.")
        # Until a route is planned, its bare slug could be read as an outcome.
        addresses.append(f"{old} -> $PING{'?route=' if check.status == 'paused' else '/'}{route}\n")
    return jobs, "".join(addresses)


def _listed(text: str, file: Path) -> list[dict[str, object]]:
    mend = "save the reply of Healthchecks' /api/v3/checks/ as it comes"
    try:
        sent = json.loads(text)
    except json.JSONDecodeError as error:
        raise Refusal(f"{file}, line {error.lineno}: this is not valid JSON; {mend}.") from None
    except (RecursionError, ValueError):
        sent = None
    checks = sent.get("checks") if isinstance(sent, dict) else sent
    if not (isinstance(checks, list) and all(isinstance(each, dict) for each in checks)):
        raise Refusal(f"{file} holds no list of checks; {mend}.")
    return checks


def _route(check: _Check, taken: list[str]) -> str:
    if check.slug and re.fullmatch(r"[\w-]{1,64}", check.slug):
        return distinct(check.slug if check.slug not in taken else check.slug[:56], taken)
    name = check.slug or check.name or ""
    return distinct(slugify(name) if re.search(r"[A-Za-z]", name) else "check", taken)


def _duration(seconds: int) -> str:
    return format_duration(timedelta(seconds=seconds))
