"""Every failure as JSON with one sentence."""

import logging
import math
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler

from handlers.api.calls import Unauthenticated
from pulse.errors import Conflict, NotAllowed, NotFound, Refusal, TooMany
from storage.disk import Unwritable
from storage.postgres import Unreachable

logger = logging.getLogger(__name__)

LARGEST_BODY = 1024**2
_STATUSES = {Unauthenticated: 401, NotAllowed: 403, NotFound: 404, Conflict: 409, TooMany: 429}
_SENTENCES = {
    404: "Pulse has nothing at this path; /openapi.json lists what it has.",
    405: "This path does not take that method; /openapi.json lists what it takes.",
    413: "The body is over 1 MB, or 15 MB where it may hold files; send it in smaller parts.",
}


def status_of(refusal: Refusal) -> int:
    return _STATUSES.get(type(refusal), 400)


def headers_of(refusal: Refusal) -> dict[str, str]:
    if isinstance(refusal, TooMany):
        return {"Retry-After": str(max(1, math.ceil(refusal.retry_after.total_seconds())))}
    return {"WWW-Authenticate": "Bearer"} if isinstance(refusal, Unauthenticated) else {}


@web.middleware
async def as_sentences(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        sentence = str(refusal)
        return web.json_response({"error": sentence}, status=status_of(refusal), headers=headers_of(refusal))
    except web.HTTPException as error:
        allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
        sentence = _SENTENCES.get(error.status, error.reason)
        return web.json_response({"error": sentence}, status=error.status, headers=allowed)
    except (web.RequestPayloadError, ConnectionError):
        sentence = "The body broke off, or is not encoded as its headers say; send it again."
        return web.json_response({"error": sentence}, status=400)
    except Unwritable:
        sentence = "Pulse cannot store anything just now; check its disk, and send the same request again."
        return web.json_response({"error": sentence}, status=503)
    except Unreachable:
        sentence = "Pulse cannot reach its database just now; send the same request again."
        return web.json_response({"error": sentence}, status=503)
    except Exception:
        reference = secrets.token_hex(3)
        logger.exception("Fault %s", reference)
        sentence = f"Pulse could not store or read that; try again, or look for {reference} in its log."
        return web.json_response({"error": sentence}, status=503)
