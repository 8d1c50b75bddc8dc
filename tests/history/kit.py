"""Files as owners bring them, and ways to hand them over."""

import io
from datetime import timedelta

import pytest
from openpyxl import Workbook

from bot.imports.choices import Choice
from bot.imports.extract import extract
from bot.spec import MetricSpec
from pulse.errors import Refusal
from tests.world import START


def read(content, *, kind="level", zone="UTC", **options):
    given = {Choice(name.replace("_", "-")): value for name, value in options.items()}
    content = content.encode() if isinstance(content, str) else content
    return extract(content, {"subscribers": MetricSpec(kind=kind)}, zone, given)


def days(content, **how):
    return {day.isoformat(): value for day, value in read(content, **how).days}


def refusal(content, **how):
    with pytest.raises(Refusal) as refused:
        read(content, **how)
    return str(refused.value)


def workbook(formats=None, **sheets):
    """`formats` gives columns their number formats, by letter."""
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for letter, form in (formats or {}).items():
            for cell in sheet[letter]:
                cell.number_format = form
    book.save(file)
    return file.getvalue()


def export(values, *, ending_ago=0, column="Subscribers"):
    """One row a day, the last of them so many days before the world starts."""
    last = START.date() - timedelta(days=ending_ago)
    rows = [f"{last - timedelta(days=ago)},{value}\n" for ago, value in enumerate(reversed(values))]
    return "".join([f"Date,{column}\n", *reversed(rows)])


async def drop(world, content, name="stats.csv", text="", **where):
    """Gives Pulse's one reply."""
    content = content.encode() if isinstance(content, str) else content
    [reply] = await world.say(text, attach={name: content}, **where)
    return reply


async def imported(world, content):
    preview = await drop(world, content)
    await world.click(preview, "Import")
    return preview


async def counted(workflow, metric="subscribers"):
    """The values that count, oldest first."""
    readings = (await workflow.get(f"/v1/readings?metric={metric}&limit=1000"))["readings"]
    return [each["value"] for each in reversed(readings) if each["state"] == "counted"]
