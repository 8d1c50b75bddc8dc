"""The API's calls, as tools: a name, one flat schema, and the request that arguments make."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from handlers.api.calls import Endpoint
from handlers.api.endpoints import ENDPOINTS
from pulse.errors import Refusal

Json = dict[str, Any]

# An agent that asks expects the answer as the result. Clients commonly give a tool a minute.
USUAL_WAITS = {"ask_pulse": 45, "get_answer": 45}


@dataclass(frozen=True)
class Tool:
    name: str
    endpoint: Endpoint

    @property
    def description(self) -> str:
        return " ".join((self.endpoint.handler.__doc__ or "").split())

    @cached_property
    def schema(self) -> Json:
        body, query = self.endpoint.body, self.endpoint.query
        schema: Json = body.model_json_schema() if body else {"type": "object", "properties": {}}
        schema["properties"] |= query.model_json_schema()["properties"] if query else {}
        if "{id}" in self.endpoint.path:
            schema["properties"]["id"] = {"type": "string", "description": "its id, or the thread"}
            schema["required"] = ["id", *schema.get("required", ())]
        if self.name in USUAL_WAITS:
            schema["properties"]["wait"]["default"] = USUAL_WAITS[self.name]
        return schema

    def request(self, arguments: Json) -> tuple[str, Json | None]:
        """The path with its query, and the body. The API itself says what is wrong with either."""
        rest, path = dict(arguments), self.endpoint.path
        if self.name in USUAL_WAITS:
            rest.setdefault("wait", USUAL_WAITS[self.name])
        if "{id}" in path:
            if (id := rest.pop("id", None)) in (None, "", ".", ".."):
                raise Refusal("id is missing; give the one that Pulse gave you.")
            path = path.format(id=quote(str(id), safe="", errors="replace"))
        body, query = self.endpoint.body, self.endpoint.query
        in_query = [name for name in rest if body is None or (query and name in query.model_fields)]
        stated = {name: value for name in in_query if (value := rest.pop(name)) is not None}
        return f"{path}?{urlencode(stated, errors='replace')}", rest if body else None


TOOLS = {endpoint.tool: Tool(endpoint.tool, endpoint) for endpoint in ENDPOINTS}
