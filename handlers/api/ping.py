"""The ping URL, which speaks the Healthchecks protocol. It can only report."""

import re

from aiohttp import web
from sqlmodel import Session

from bot import runs, tokens
from bot.errors import NotFound, Refusal, TooMany
from bot.pings import Ping, store_routine
from bot.readings import recording
from bot.reports import cleaned
from bot.validation import nearest, shown
from handlers.api import shares
from handlers.api.calls import checked, require_live
from handlers.api.errors import headers_of, status_of
from jobs.services import Services
from storage.tables import Run, RunStatus, Workflow
from storage.together import Together

PATH = "/ping/{key}{signal:(/[^/]*)?/?}"
OPTIONS = ("rid", "route", "metric")
TAIL_READ = 64 * 1024
MOST_READ = 16 * 1024**2
HEADERS = {
    "Ping-Body-Limit": str(runs.LOG_KEPT),
    "Access-Control-Allow-Origin": "*",
    "Cache-Control": "no-store",
}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PREVIEWER = re.compile(
    r"slackbot|slack-imgproxy|facebookexternalhit|twitterbot|discordbot|telegrambot|whatsapp|linkedinbot|"
    r"googlebot|bingbot|applebot|mastodon|mattermost|iframely|embedly|preview",
    re.IGNORECASE,
)


def route(services: Services) -> web.RouteDef:
    database = services.database
    routine = Together(database, store_routine)
    # Says only whose share a request uses. The write looks at the key afresh.
    workflow_ids: dict[str, int] = {}

    async def take(request: web.Request, key: str) -> None:
        if not (workflow_id := workflow_ids.get(key)):
            workflow_id = workflow_ids[key] = (await database.read(_pinged, key)).id
        await shares.count_request(services, workflow_id)
        ping = await _read(request, key)
        if not (ping.may_be_routine and await routine.write(ping)):
            async with shares.turn_at_the_database(services, workflow_id):
                await database.write(_record, ping)

    async def handle(request: web.Request) -> web.Response:
        if request.method == "OPTIONS" or _is_a_preview(request):
            return web.Response(text="Only a preview, so nothing was recorded.", headers=HEADERS)
        key = request.match_info["key"].lower()
        try:
            await take(request, key)
        except Refusal as refusal:
            if not isinstance(refusal, TooMany):
                workflow_ids.pop(key, None)
            headers = HEADERS | headers_of(refusal)
            return web.Response(text=str(refusal), status=status_of(refusal), headers=headers)
        return web.Response(text="OK", headers=HEADERS)

    return web.route("*", PATH, handle)


def _is_a_preview(request: web.Request) -> bool:
    purpose = request.headers.get("Sec-Purpose", "") + request.headers.get("Purpose", "")
    fetched = "prefetch" in purpose or _PREVIEWER.search(request.headers.get("User-Agent", ""))
    return request.method in ("GET", "HEAD") and bool(fetched)


async def _read(request: web.Request, key: str) -> Ping:
    for name in request.query:
        if name not in OPTIONS and (meant := nearest(name, OPTIONS, cutoff=0.75)):
            raise Refusal(f"invalid url format: {shown(name)} is not an option; did you mean {meant}?")
    status, error = _outcome(request.match_info["signal"].strip("/"))
    rid = request.query.get("rid", "").lower()
    # A fixed word here would make every later run a repeat of the first.
    if rid and not _UUID.fullmatch(rid):
        raise Refusal(
            f"invalid uuid format: rid {shown(rid)} is not a UUID; make one for each run with uuidgen."
        )
    tail, size = b"", 0
    # The end of a job's output says most about how it went.
    while size < MOST_READ and (chunk := await request.content.readany()):
        tail, size = (tail + chunk)[-TAIL_READ:], size + len(chunk)
    return Ping(
        key=key,
        status=status,
        error=error,
        rid=rid or None,
        route=request.query.get("route") or None,
        values=[_value(each) for each in request.query.getall("metric", ())],
        # Masked whole, since one line of a secret may not look like one.
        body=cleaned(tail.decode(errors="replace")),
    )


def _outcome(signal: str) -> tuple[RunStatus | None, str | None]:
    named = {"": RunStatus.SUCCEEDED, "start": RunStatus.STARTED, "fail": RunStatus.FAILED, "log": None}
    if signal in named:
        return named[signal], None
    if not re.fullmatch(r"[0-9]{1,3}", signal) or int(signal) > 255:
        raise Refusal(
            "invalid url format: end it with nothing, /start, /fail, /log or an exit status up to /255."
        )
    return (RunStatus.FAILED, f"Exit status {int(signal)}") if int(signal) else (RunStatus.SUCCEEDED, None)


def _value(pair: str) -> tuple[str, float]:
    name, _, value = pair.partition(":")
    try:
        # The + of 1e+06 arrives as a space.
        return name, float(value.strip().replace(" ", "+"))
    except ValueError:
        raise Refusal(
            f"metric {shown(pair)} is not a name and a plain number; write it as subscribers:6490."
        ) from None


def _pinged(tx: Session, key: str) -> Workflow:
    if not (workflow := tokens.pinged(tx, key)):
        raise NotFound(
            "not found: no goal has this ping URL; its owner sees the present one with `/pulse connect`."
        )
    require_live(workflow)
    return workflow


def _record(tx: Session, ping: Ping) -> None:
    workflow = _pinged(tx, ping.key)
    run: Run | None
    if ping.status:
        last_line = ping.body.splitlines()[-1] if ping.body and ping.status is RunStatus.FAILED else ""
        key = ping.rid or runs.key_for_ping(tx, workflow, ping.route, ping.status)
        error = ": ".join(filter(None, (ping.error, last_line))) or None
        report = {"id": key, "status": ping.status, "route": ping.route, "error": error, "log": ping.body}
        checked_report = checked(runs.RunReport, report)
        runs.require_room_for_route(tx, workflow, checked_report.route)
        run = runs.record(tx, workflow, checked_report)
    elif run := runs.by_key(tx, workflow, ping.rid) if ping.rid else runs.latest(tx, workflow, ping.route):
        runs.add_to_log(run, ping.body)
        # A run that is over did not take this ping's readings, unless the ping names it.
        run = run if ping.rid or run.ended_at is None else None
    for name, value in ping.values:
        # With a run id, a retried ping adds nothing to a count.
        same = f"{ping.rid}:{ping.status}:{name}" if ping.rid and ping.status else None
        reading = {"metric": name, "value": value, "id": same, "run": run.key if run else None}
        recording.record(tx, workflow, checked(recording.ReadingReport, reading))
