"""The API's description, generated from the models that check it."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from handlers.api.calls import Endpoint

Json = dict[str, Any]
TEXT = {"type": "string"}


class Error(BaseModel):
    error: str


class HealthView(BaseModel):
    ok: bool
    slack: str
    database: str


def describe(endpoints: Sequence[Endpoint]) -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [
        (Error, "serialization"),
        (HealthView, "serialization"),
    ]
    models += [(each.reply, "serialization") for each in endpoints]
    models += [(each.body, "validation") for each in endpoints if each.body]
    found, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    refs = {model: ref for (model, _), ref in found.items()}
    paths: Json = {}
    for endpoint in endpoints:
        paths.setdefault(re.sub(r":[^}]*", "", endpoint.path), {})[endpoint.method.lower()] = _operation(
            endpoint, refs
        )
    health = {"200": _json("Healthy", refs[HealthView]), "503": _json("Not healthy", refs[HealthView])}
    paths["/healthz"] = {
        "get": {
            "summary": "Whether Pulse hears Slack and reads its database.",
            "security": [],
            "responses": health,
        }
    }
    paths["/ping/{key}"] = _ping("Report a run that succeeded.", "key")
    paths["/ping/{key}/{signal}"] = _ping("Report `start`, `fail`, `log` or an exit status.", "key", "signal")
    paths["/hooks/github/{slug}"] = {"post": _github_hook(refs[Error])}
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


def _operation(endpoint: Endpoint, refs: dict[Any, Json]) -> Json:
    query = endpoint.query.model_json_schema()["properties"] if endpoint.query else {}
    operation = {
        "operationId": endpoint.handler.__name__,
        "summary": endpoint.handler.__doc__,
        "parameters": _parameters(re.findall(r"\{(\w+)", endpoint.path), query),
        "responses": {"200": _json("Done", refs[endpoint.reply]), "4XX": _json("Refused", refs[Error])},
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
    }
    replies = {"200": {"description": "OK"}, "4XX": {"description": "Refused, with the cause as plain text"}}
    operation = {
        "summary": summary,
        "security": [],
        "parameters": _parameters(in_path, query),
        "responses": replies,
    }
    return {"get": operation, "post": operation}


def _github_hook(error: Json) -> Json:
    signature = {"name": "X-Hub-Signature-256", "in": "header", "required": True, "schema": TEXT}
    return {
        "summary": "Take a signed `workflow_run` event from GitHub.",
        "security": [],
        "parameters": [*_parameters(["slug"], {}), signature],
        "responses": {"200": {"description": "Recorded, or ignored"}, "4XX": _json("Refused", error)},
    }


def _parameters(in_path: Sequence[str], query: Json) -> list[Json]:
    named = [{"name": name, "in": "path", "required": True, "schema": TEXT} for name in in_path]
    return named + [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
