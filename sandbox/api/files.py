"""Files: described by the Web API, and sent and fetched at addresses of their own."""

from dataclasses import dataclass

from aiohttp import web

from sandbox import wire
from sandbox.delivery import Delivery
from sandbox.errors import Malformed, SlackError
from sandbox.faults import Faults, HttpFault
from sandbox.kit.tree import Json
from sandbox.model import File
from sandbox.workspace import Workspace

SIGN_IN_PAGE = "<!DOCTYPE html><title>Slack</title><p>Sign in to see this file."


@dataclass
class Files:
    workspace: Workspace
    delivery: Delivery
    faults: Faults

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/files-pri/{team}-{id}/download/{name}", self._download),
            web.get("/files-origin/{id}", self._download),
            web.post("/upload/v1/{id}", self._upload),
        ]

    def info(self, args: Json) -> Json:
        file = self.workspace.files.get(args["file"])
        if file is None or not self._bot_sees(file):
            raise SlackError("file_not_found")
        if file.deleted:
            raise SlackError("file_deleted")
        return {"file": wire.file_json(self.workspace, file)}

    def upload_url(self, args: Json) -> Json:
        if not str(args["length"]).isdecimal():
            raise Malformed("invalid_arguments", "length must be a number")
        file = self.workspace.add_file(self.workspace.bot_user_id, args["filename"], b"")
        return {"file_id": file.id, "upload_url": f"{self.workspace.origin}/upload/v1/{file.id}"}

    def complete_upload(self, args: Json) -> Json:
        workspace = self.workspace
        files = [workspace.files[each["id"]] for each in args["files"] if each["id"] in workspace.files]
        if len(files) < len(args["files"]) or any(file.channel or not file.content for file in files):
            raise SlackError("file_not_found")
        completed = {"files": [{"id": file.id, "title": file.name} for file in files]}
        if "channel_id" not in args:
            return completed
        if not (channel := workspace.channels.get(args["channel_id"])):
            raise SlackError("channel_not_found")
        if not channel.bot_is_member:
            raise SlackError("not_in_channel")
        text = args.get("initial_comment", "")
        message = workspace.post(
            channel.id, workspace.bot_user_id, args.get("thread_ts"), text=text, files=files
        )
        self.delivery.echo(wire.message_event(workspace, message))
        return completed

    async def _download(self, request: web.Request) -> web.Response:
        await self._suffer("download")
        workspace, file = self.workspace, self.workspace.files.get(request.match_info["id"])
        # Slack answers a missing token or scope with a page for people, and with status 200.
        if (
            request.headers.get("Authorization") != f"Bearer {workspace.bot_token}"
            or "files:read" not in workspace.scopes
        ):
            return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
        if file is None or file.deleted or not self._bot_sees(file):
            raise web.HTTPNotFound
        if workspace.file_origin and not request.path.startswith("/files-origin/"):
            raise web.HTTPFound(f"{workspace.file_origin}/files-origin/{file.id}")
        return web.Response(body=file.content, content_type="application/force-download")

    async def _upload(self, request: web.Request) -> web.Response:
        await self._suffer("upload")
        file = self.workspace.files.get(request.match_info["id"])
        if file is None or file.channel:
            raise web.HTTPNotFound
        file.content = await request.read()
        return web.Response(text=f"OK - {len(file.content)}")

    async def _suffer(self, method: str) -> None:
        try:
            await self.faults.suffer(method)
        except HttpFault as fault:
            busy = web.HTTPTooManyRequests if fault.status == 429 else web.HTTPServiceUnavailable
            raise busy(headers=fault.headers) from None
        except SlackError:
            raise web.HTTPForbidden from None

    def _bot_sees(self, file: File) -> bool:
        return file.channel is not None and self.workspace.channels[file.channel].bot_is_member
