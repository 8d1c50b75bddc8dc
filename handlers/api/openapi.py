"""The API's description, generated from the models that check it."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, get_type_hints

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from handlers.api.calls import Endpoint
from handlers.api.hooks import path_of
from jobs.connectors.interface import Hook
from jobs.connectors.registry import HOOKS
from jobs.health import HealthView

Json = dict[str, Any]
TEXT = {"type": "string"}
PLAIN = {"content": {"text/plain": {"schema": TEXT}}}
RETRY_AFTER = {"Retry-After": {"description": "seconds", "required": True, "schema": {"type": "integer"}}}


class Error(BaseModel):
    error: str


def describe(endpoints: Sequence[Endpoint]) -> Json:
    replies: list[type[BaseModel]] = [Error, HealthView, *map(_reply_of, endpoints)]
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(each, "serialization") for each in replies]
    models += [(hook.event, "validation") for hook in HOOKS.values()]
    models += [(each.body, "validation") for each in endpoints if each.body]
    found, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    refs = {model: ref for (model, _), ref in found.items()}
    paths: Json = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, refs)
    health = {"200": _json("Healthy", refs[HealthView]), "503": _json("Not healthy", refs[HealthView])}
    only = TEXT | {"description": "the one part that decides the status"}
    paths["/healthz"] = {
        "get": {
            "summary": "Whether Slack, the database and the queues are well.",
            "parameters": _parameters([], {"only": only}),
            "security": [],
            "responses": health | {"400": _json("No such part", refs[Error])},
        }
    }
    paths["/ping/{key}"] = _ping("Report a run that succeeded.", "key")
    paths["/ping/{key}/{signal}"] = _ping("Report `start`, `fail`, `log` or an exit status.", "key", "signal")
    for name, hook in HOOKS.items():
        paths[path_of(name)] = {"post": _hook(name, hook, refs[hook.event], refs[Error])}
    metrics = {"200": {"description": "The metrics"} | PLAIN, "4XX": _json("Refused", refs[Error])}
    summary = "Prometheus metrics. Its bearer token is PULSE_METRICS_TOKEN."
    paths["/metrics"] = {"get": {"summary": summary, "responses": metrics}}
    paths["/mcp"] = {"post": _mcp()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Pulse", "version": version("pulse")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _reply_of(endpoint: Endpoint) -> Any:
    return get_type_hints(endpoint.handler)["return"]


def _operation(endpoint: Endpoint, refs: dict[Any, Json]) -> Json:
    query = endpoint.query.model_json_schema()["properties"] if endpoint.query else {}
    operation = {
        "operationId": endpoint.handler.__name__,
        "summary": endpoint.handler.__doc__,
        "parameters": _parameters(re.findall(r"\{(\w+)", endpoint.path), query),
        "responses": {"200": _json("Done", refs[_reply_of(endpoint)])} | _refusals(_json("", refs[Error])),
    }
    if endpoint.body is None:
        return operation
    one = refs[endpoint.body]
    several = {"type": "array", "items": one, "maxItems": endpoint.most_at_once}
    body = _json("At most 1 MB", {"oneOf": [one, several]} if endpoint.most_at_once else one)
    return operation | {"requestBody": body | {"required": True}}


def _ping(summary: str, *in_path: str) -> Json:
    query = {
        "rid": TEXT | {"format": "uuid"},
        "route": TEXT,
        "metric": {"type": "array", "items": TEXT | {"description": "NAME:VALUE"}},
        "at": TEXT | {"description": "the date or time of the metrics"},
        "state": TEXT | {"description": "the outcome, as the address's ending may give it"},
    }
    done = {"description": "OK, and then a line for each thing left out"} | PLAIN
    operation = {
        "summary": summary,
        "security": [],
        "parameters": _parameters(in_path, query),
        "responses": {"200": done} | _refusals(PLAIN),
    }
    with_log = operation | {"requestBody": {"description": "The run's log"} | PLAIN}
    return {"get": operation, "head": operation, "post": with_log, "put": with_log}


def _hook(name: str, hook: Hook[Any], event: Json, error: Json) -> Json:
    signature = {"name": hook.signature_header, "in": "header", "required": True, "schema": TEXT}
    kind = {"name": hook.kind_header, "in": "header", "schema": TEXT, "example": hook.kind}
    result = {"type": "object", "properties": {"result": TEXT}, "required": ["result"]}
    return {
        "summary": f"Take a signed `{hook.kind}` event from {name}.",
        "security": [],
        "parameters": [*_parameters(["slug"], {}), signature, kind],
        "requestBody": _json("At most 1 MB", event) | {"required": True},
        "responses": {"200": _json("Recorded, or ignored", result)} | _refusals(_json("", error)),
    }


def _mcp() -> Json:
    parts = {"jsonrpc": {"const": "2.0"}, "id": {"type": ["string", "integer"]}, "method": TEXT}
    message = {
        "type": "object",
        "properties": parts | {"params": {"type": "object"}},
        "required": ["jsonrpc"],
    }
    replies = {
        "200": _json("The result", {"type": "object"}),
        "202": {"description": "A notification, taken"},
    }
    return {
        "summary": "The Model Context Protocol, with a tool for each call under /v1.",
        "requestBody": _json("One JSON-RPC message of at most 1 MB", message) | {"required": True},
        "responses": replies | _refusals(_json("", {"type": "object"})),
    }


def _refusals(content: Json) -> Json:
    return {
        "429": content | {"description": "Too many just now; nothing was stored", "headers": RETRY_AFTER},
        "4XX": content | {"description": "Refused, with the cause; nothing was stored"},
        "503": {"description": "Pulse could not read or write its store; try again"},
    }


def _parameters(in_path: Sequence[str], query: Json) -> list[Json]:
    named = [{"name": name, "in": "path", "required": True, "schema": TEXT} for name in in_path]
    return named + [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
