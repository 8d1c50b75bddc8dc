"""What the stories about teams share."""

import struct
import zlib
from base64 import b64encode

from tests.world import ANA, BEN, CHANNEL, CLEO

SPEND = [{"label": "Buy", "effect": "spend"}, {"label": "Leave it", "effect": "run"}]
SECRET = "whsec_" + "c2VjcmV0" * 4


async def cron(world, slug="substack", **settings):
    """Judged on its runs alone, which may come at any time."""
    usual = {"metrics": {}, "no_run_after": "off", "unusual_runs": False}
    return await world.goal(slug, **usual | settings)


async def trio(world, **settings):
    return await cron(world, collaborators=[BEN, CLEO], **settings)


def posts(world, channel=CHANNEL):
    return world.slack.messages(channel)


def news(world, *people):
    return [world.news(each) for each in people or (ANA, BEN, CLEO)]


def file(name, content):
    return {"name": name, "content": b64encode(content).decode()}


def png(width=240, height=80):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    row = b"\0" + b"".join(bytes([40, 90 + x % 120, 200]) for x in range(width))
    head = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", head)
        + chunk(b"IDAT", zlib.compress(row * height))
        + chunk(b"IEND", b"")
    )


def essay(characters):
    paragraphs = (f"Paragraph {number}. " + "Herons stand very still. " * 12 for number in range(1, 100))
    return "\n\n".join(each.strip() for each in paragraphs)[: characters - 1].strip() + "\n"
