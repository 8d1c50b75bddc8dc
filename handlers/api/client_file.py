"""/client.pyz: the client as one file, for a machine that has only Python. Anyone may have it."""

import asyncio
import io
import zipfile
from functools import cache
from pathlib import Path

from aiohttp import web

import pulse


def route() -> web.RouteDef:
    async def download(_: web.Request) -> web.Response:
        return web.Response(
            body=await asyncio.to_thread(archive),
            content_type="application/zip",
            headers={"Content-Disposition": 'attachment; filename="client.pyz"'},
        )

    return web.get("/client.pyz", download)


@cache
def archive() -> bytes:
    """A zip that Python can run or import from. It has no dates, so that its checksum can be pinned."""
    package = Path(pulse.__file__).parent
    # In a wheel the server lies inside the package, in a folder that is not a package itself.
    folders = [package, *(each.parent for each in package.glob("*/__init__.py"))]
    files = {
        file.relative_to(package.parent).as_posix(): file
        for folder in folders
        for file in (*folder.glob("*.py"), *folder.glob("py.typed"))
    }
    content = io.BytesIO()
    content.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(content, "w") as zipped:
        for name, file in sorted((files | {"__main__.py": package / "__main__.py"}).items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            zipped.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()
