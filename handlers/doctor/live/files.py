"""Sends a file to the admin's DM, as an exported log is sent, and fetches it, as a dropped one is fetched."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from handlers.doctor.findings import Finding, Health
from handlers.doctor.live.visit import Visit

ABOUT = "Files"
COMMENT = "A test by pulse doctor. If it stays, you can delete it."
LET_THROUGH = "let this machine reach files.slack.com, and check that the app has files:read and files:write"


async def probe(visit: Visit) -> list[Finding]:
    content = f"test,value\npulse doctor,{secrets.token_hex(4)}\n".encode()
    async with shared(visit, ABOUT, "pulse-doctor.csv", content) as file_id:
        file = (await visit.call(ABOUT, "files.info", file=file_id))["file"]
        with visit.reporting(ABOUT, "the download", LET_THROUGH):
            fetched = await visit.services.slack.download(file.get("url_private_download", ""), len(content))
    if fetched != content:
        says = "The file that came back is not the one that was sent; check for a proxy that changes files."
        return [Finding(ABOUT, Health.BROKEN, says)]
    return [Finding(ABOUT, Health.GOOD, "Slack took a file, and gave it back unchanged.")]


@asynccontextmanager
async def shared(visit: Visit, about: str, name: str, content: bytes) -> AsyncIterator[str]:
    """Shares a file in the DM, as a card's attachments are, and takes it back afterwards. Gives its id."""
    sharing = {"channel_id": await visit.dm(), "initial_comment": COMMENT}
    place = await visit.call(about, "files.getUploadURLExternal", filename=name, length=len(content))
    with visit.reporting(about, "the upload", LET_THROUGH):
        await visit.services.slack.upload(place["upload_url"], content)
    files = [{"id": place["file_id"], "title": name}]
    await visit.call(about, "files.completeUploadExternal", files=files, **sharing)
    try:
        yield str(place["file_id"])
    finally:
        await _take_back(visit, place["file_id"])


async def _take_back(visit: Visit, file_id: str) -> None:
    """Deletes the message that shares the file. Slack posts that in its own time, and does not name it."""
    channel = await visit.dm()
    for post in (await visit.call(ABOUT, "conversations.history", channel=channel, limit=10))["messages"]:
        if any(each["id"] == file_id for each in post.get("files", ())):
            await visit.call(ABOUT, "chat.delete", channel=channel, ts=post["ts"])
