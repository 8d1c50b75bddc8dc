"""An owner asks for something, and a scripted model makes the calls."""

import json
import sqlite3
from contextlib import closing
from io import BytesIO

from PIL import Image
from pypdf import PdfWriter

from tests.model.scripts import call, say

WHY = "You asked for it."


async def asks(model, world, *calls, text="Please see to it", **where):
    """Gives the result of each call, and Pulse's replies."""
    model.on("talk", sum(calls[1:], calls[0]), say("There you are."))
    replies = await world.say(text, **where)
    return model.asked("talk")[-1].results, replies


async def result_of(model, world, tool, /, **arguments):
    [result], _ = await asks(model, world, call(tool, **arguments))
    return result["content"]


async def rows_of(model, world, sql, **more):
    lines = (await result_of(model, world, "query", sql=sql, **more)).splitlines()
    return [json.loads(line[2:]) for line in lines if line.startswith("| ")][1:]


def picture(size=(300, 200), kind="PNG"):
    Image.new("RGB", size, "teal").save(saved := BytesIO(), kind)
    return saved.getvalue()


def pdf(pages=1, password=None):
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(200, 200)
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    writer.write(saved := BytesIO())
    return saved.getvalue()


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
