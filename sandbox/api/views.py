"""Modals and the Home tab."""

from dataclasses import dataclass

from sandbox import wire
from sandbox.api.conversations import find_user
from sandbox.errors import Malformed, SlackError
from sandbox.grants import Grants
from sandbox.kit.tree import Json
from sandbox.kit.validate import valid_view
from sandbox.model import View
from sandbox.workspace import Workspace

MAX_STACK = 3


@dataclass
class Views:
    workspace: Workspace
    grants: Grants

    def open(self, args: Json) -> Json:
        definition = self._valid(args["view"], "modal")
        user = self.grants.spend_trigger(args.get("trigger_id", ""))
        self.workspace.modals[user] = [self.workspace.new_view(user, definition)]
        return self._reply(self.workspace.modals[user][0])

    def push(self, args: Json) -> Json:
        definition = self._valid(args["view"], "modal")
        return self._reply(self._stack(self.grants.spend_trigger(args.get("trigger_id", "")), definition))

    def update(self, args: Json) -> Json:
        if not (args.get("view_id") or args.get("external_id")):
            raise Malformed("invalid_arguments", "needs view_id or external_id")
        for view in self.workspace.views():
            if view.id == args.get("view_id") or view.definition.get("external_id") == args.get(
                "external_id", 0
            ):
                return self._replace(view, args)
        raise SlackError("not_found")

    def publish(self, args: Json) -> Json:
        user = find_user(self.workspace, args["user_id"]).id
        if home := self.workspace.home(user):
            return self._replace(home, args)
        self.workspace.homes[user] = self.workspace.new_view(user, self._valid(args["view"], "home"))
        return self._reply(self.workspace.homes[user])

    def answer_submission(self, view: View, ack: Json) -> dict[str, str]:
        """Does what the ack of a submitted view asks, and returns its errors by block."""
        stack = self.workspace.modals[view.user]
        match ack.get("response_action"):
            case "errors":
                return _valid_errors(view, ack.get("errors"))
            case "update":
                view.show(self._valid(ack.get("view"), "modal", view))
            case "push":
                self._stack(view.user, self._valid(ack.get("view"), "modal"))
            case "clear":
                stack.clear()
            case None if not ack:
                stack[:] = [other for other in stack if other is not view]
            case _:
                raise Malformed("invalid_arguments", "the ack must be empty or name a known response_action")
        return {}

    def _stack(self, user: str, definition: Json) -> View:
        stack = self.workspace.modals[user]
        if not stack:
            raise SlackError("not_found")
        if len(stack) >= MAX_STACK:
            raise Malformed("push_limit_reached")
        stack.append(self.workspace.new_view(user, definition))
        return stack[-1]

    def _replace(self, view: View, args: Json) -> Json:
        definition = self._valid(args["view"], view.kind, view)
        if args.get("hash", view.hash) != view.hash:
            raise SlackError("hash_conflict")
        view.show(definition)
        return self._reply(view)

    def _valid(self, given: object, kind: str, replacing: View | None = None) -> Json:
        definition = valid_view(given, kind)
        self.workspace.require_supported(definition["blocks"], "invalid_arguments")
        taken = {
            view.definition.get("external_id") for view in self.workspace.views() if view is not replacing
        }
        if definition.get("external_id") and definition["external_id"] in taken:
            raise Malformed("duplicate_external_id")
        return definition

    def _reply(self, view: View) -> Json:
        return {"view": wire.view_json(self.workspace, view)}


def _valid_errors(view: View, errors: object) -> dict[str, str]:
    inputs = {block["block_id"] for block in view.blocks if block["type"] == "input"}
    if not (isinstance(errors, dict) and errors and errors.keys() <= inputs):
        raise Malformed(
            "invalid_arguments", f"errors must name input blocks among {sorted(inputs)}: {errors}"
        )
    if not all(text and isinstance(text, str) for text in errors.values()):
        raise Malformed("invalid_arguments", "each error must be a sentence")
    return errors
