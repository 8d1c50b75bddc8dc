"""The Web API's front door: faults, tokens, scopes and arguments, and then the method itself."""

from collections.abc import Callable

from aiohttp import web

from sandbox.api.arguments import read_arguments
from sandbox.api.chat import Chat
from sandbox.api.conversations import Conversations
from sandbox.api.files import Files
from sandbox.api.methods import METHODS
from sandbox.api.views import Views
from sandbox.errors import Malformed, SlackError
from sandbox.faults import Faults, HttpFault
from sandbox.kit.tree import Json
from sandbox.wire import DOMAIN


class WebApi:
    def __init__(self, chat: Chat, views: Views, files: Files, faults: Faults) -> None:
        self.workspace = chat.workspace
        self.chat = chat
        self.grants = views.grants
        self.faults = faults
        conversations = Conversations(self.workspace)
        self.handlers: dict[str, Callable[[Json], Json]] = {
            "auth.test": self._identity,
            "apps.connections.open": lambda _: {"url": chat.delivery.sockets.new_url()},
            "chat.postMessage": chat.post_message,
            "chat.postEphemeral": chat.post_ephemeral,
            "chat.update": chat.update,
            "chat.delete": chat.delete,
            "conversations.open": conversations.open,
            "conversations.info": conversations.info,
            "conversations.history": conversations.history,
            "conversations.replies": conversations.replies,
            "files.info": files.info,
            "files.getUploadURLExternal": files.upload_url,
            "files.completeUploadExternal": files.complete_upload,
            "users.conversations": conversations.joined,
            "users.info": conversations.user_info,
            "views.open": views.open,
            "views.push": views.push,
            "views.update": views.update,
            "views.publish": views.publish,
        }

    async def call(self, request: web.Request) -> web.Response:
        method, args = request.match_info["method"], await read_arguments(request)
        token = args.pop("token", None) or request.headers.get("Authorization", "").removeprefix("Bearer ")

        def carry_out() -> Json:
            self._admit(method, token, args)
            return self.handlers[method](args)

        response = await self._answer(request, method, args, carry_out, refusal_status=200)
        if token == self.workspace.bot_token and self.workspace.lists_scopes:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self.workspace.scopes))
        return response

    async def respond(self, request: web.Request) -> web.Response:
        args = await read_arguments(request)

        def carry_out() -> Json:
            self.chat.respond(self.grants.spend_response(request.match_info["key"]), args)
            return {}

        return await self._answer(request, "response_url", args, carry_out, refusal_status=404)

    async def _answer(
        self,
        request: web.Request,
        method: str,
        args: Json,
        carry_out: Callable[[], Json],
        refusal_status: int,
    ) -> web.Response:
        try:
            with self.workspace.recording(method, args):
                await self.faults.suffer(method, args)
                result = carry_out()
        except HttpFault as fault:
            return web.json_response(
                {"ok": False, "error": fault.error}, status=fault.status, headers=fault.headers
            )
        except SlackError as refusal:
            body = {"ok": False, "error": refusal.error, **refusal.fields}
            if refusal.reasons:
                body["response_metadata"] = {"messages": [f"[ERROR] {reason}" for reason in refusal.reasons]}
            return web.json_response(body, status=refusal_status)
        if self.faults.loses_reply(method) and request.transport:
            request.transport.abort()
        return web.json_response({"ok": True, **result})

    def _admit(self, name: str, token: str, args: Json) -> None:
        if not (method := METHODS.get(name)):
            raise Malformed("unknown_method")
        if not token:
            raise SlackError("not_authed")
        if token not in (self.workspace.bot_token, self.workspace.app_token):
            raise SlackError("invalid_auth")
        if name != "auth.test" and (token == self.workspace.app_token) != (name == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")
        if method.scopes and not method.scopes & self.workspace.scopes:
            self.workspace.require_scope(",".join(sorted(method.scopes)))
        # Bolt adds team_id to every call, and Slack ignores it where it means nothing.
        known = method.required | method.optional | {"team_id"}
        faults = [f"missing required field: {key}" for key in sorted(method.required) if not args.get(key)]
        faults += [f"unknown field: {key}" for key in sorted(args.keys() - known)]
        faults += [
            f"{key} must be a string" for key in ("ts", "thread_ts") if not isinstance(args.get(key, ""), str)
        ]
        if faults:
            raise Malformed("invalid_arguments", *faults)

    def _identity(self, _: Json) -> Json:
        workspace = self.workspace
        return {
            "url": f"{workspace.origin}/",
            "team": DOMAIN.title(),
            "team_id": workspace.team_id,
            "user": workspace.users[workspace.bot_user_id].handle,
            "user_id": workspace.bot_user_id,
            "bot_id": workspace.bot_id,
            "is_enterprise_install": False,
        }
