"""A CSV file, a workbook or a Google Sheet, read by the importer."""

import re
from urllib.parse import parse_qsl

from yarl import URL

from bot.imports.choices import Choice, Unclear, named
from bot.imports.columns import NO_DATES
from bot.imports.extract import Extract
from bot.imports.label_columns import NO_LABELS
from bot.imports.limits import LARGEST_FILE, MOST_SECONDS
from bot.imports.parse_worker import LONG, extract_apart
from bot.imports.sheets import ZIP, read_sheets
from bot.lib.numbers import parse_number
from bot.metrics.readings import labels
from bot.spec.sources import SourceSpec
from jobs.sources import rows, web
from jobs.sources.fetched import Fetched, unsettled
from jobs.sources.order import Order
from jobs.sources.pacing import PARSING, Turnstile, parsed
from pulse.errors import Refusal

NOT_SHARED = (
    "The Sheet sent a login page, not data; in its Share dialog, let anyone with the link view it, "
    "or publish it to the web."
)

_SHARED = re.compile(r"/spreadsheets(?:/u/\d+)?/d/([\w-]{2,})(?:/(?:edit|view|htmlview|preview))?/?")
_PUBLISHED = re.compile(r"/spreadsheets(?:/u/\d+)?/d/(e/[\w-]+)/pub(?:html)?")
_OPTION = re.compile(rf"--({'|'.join(Choice)})\b")
# Each takes a process, which may use a gigabyte.
_LONG_FILES = Turnstile(2, patience=MOST_SECONDS)


async def fetch(order: Order) -> Fetched:
    url = web.web_address(order.address)
    export = export_address(url, whole_workbook=bool(order.source.sheet))
    try:
        content = (await web.download(export or url, order, LARGEST_FILE)).body
    except web.LoginNeeded as refusal:
        raise (web.LoginNeeded(NOT_SHARED) if export else refusal) from None
    metrics = {order.metric_name: order.metric}
    try:
        async with (
            PARSING if len(content) < LONG and not content.startswith(ZIP) else _LONG_FILES
        ).admitted():
            extract = await extract_apart(content, metrics, order.timezone, _choices(order.source))
    except Unclear as unclear:
        raise unsettled(unclear.question.about, unclear.question.asks, unclear.question.answers) from None
    except Refusal as refusal:
        undated = str(refusal) == NO_DATES and len(content) < LONG and not content.startswith(ZIP)
        if undated and (lone := await parsed(lambda: _lone_value(content, order))):
            return lone
        # The importer speaks of the command line's options, which are keys here.
        raise Refusal(_OPTION.sub(lambda found: found[1].replace("-", "_"), str(refusal))) from None
    if extract.failure:
        raise Refusal(extract.failure)
    return await parsed(lambda: Fetched(rows.reports(_figures(extract), order), extract.notes, extract))


def export_address(url: URL, *, whole_workbook: bool = False) -> URL | None:
    """Where a Google Sheet's link gives the cells of the tab that it shows. None for any other address."""
    given = dict(url.query) | dict(parse_qsl(url.fragment))
    kept = {key: given[key] for key in ("resourcekey", *["gid"] * (not whole_workbook)) if key in given}
    form = "xlsx" if whole_workbook else "csv"
    if found := _SHARED.fullmatch(url.path):
        return url.with_path(f"/spreadsheets/d/{found[1]}/export").with_query({"format": form} | kept)
    if found := _PUBLISHED.fullmatch(url.path):
        one_tab = {"single": "true"} if "gid" in kept else {}
        return url.with_path(f"/spreadsheets/d/{found[1]}/pub").with_query({"output": form} | kept | one_tab)
    return None


def _choices(source: SourceSpec) -> dict[Choice, str]:
    keys = source.model_dump(mode="json")
    if source.labels is not None:
        keys["labels"] = ",".join(source.labels) or NO_LABELS
    return {about: value for about in Choice if (value := keys.get(about.replace("-", "_")))}


def _figures(extract: Extract) -> rows.Figures:
    return {
        (day, tuple(labels.decoded(name).items())): figure
        for day, value in extract.days
        for name, figure in extract.parts.get(day, {labels.UNLABELLED: value}).items()
    }


def _lone_value(content: bytes, order: Order) -> Fetched | None:
    """A file with no dates can still be one value: a lone cell, or one under its column's name."""
    *above, last = ([str(cell) for cell in row.cells] for row in read_sheets(content)[0].rows)
    names, wanted = above[0] if above else [""], order.source.column
    if len(above) > 1 or len(names) != len(last):
        return None
    name = named(wanted, names) if wanted else names[0] if len(names) == 1 else None
    # A first line that is a number is no name, so that file has two values.
    if name is None or (name and not any(map(str.isalpha, name))):
        return None
    return Fetched(rows.reports({(None, ()): parse_number(last[names.index(name)])}, order))
