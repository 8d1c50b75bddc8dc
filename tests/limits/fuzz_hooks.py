"""Loaded by schemathesis. Gives most cases the names and signatures that get them past the first refusal."""

import hashlib
import hmac
import json
import os
import re
import zlib

import schemathesis

GIVEN = json.loads(os.environ["FUZZ_GIVEN"])


@schemathesis.hook
def before_call(_context, case, kwargs):
    path, body = case.operation.path, case.body
    # By the case's content, so that a seed gives the same run.
    luck = zlib.crc32(ascii((case.path_parameters, case.query, body)).encode())
    if luck % 5 == 0:
        return
    if path.startswith("/ping"):
        case.path_parameters["key"] = GIVEN["ping_key"]
        if "{signal}" in path and luck % 2:
            case.path_parameters["signal"] = ("start", "fail", "log", "7")[luck // 2 % 4]
    elif path.startswith("/hooks"):
        _as_from_github(case, luck)
    elif "{id}" in path and luck % 2:
        case.path_parameters["id"] = "known"
    elif path == "/mcp" and isinstance(body, dict):
        tool = GIVEN["tools"][luck % len(GIVEN["tools"])]
        params = {"name": tool, "arguments": body.get("params", {})}
        if isinstance(params["arguments"], dict):
            params["arguments"]["wait"] = 0
        body |= {"id": 1, "method": "tools/call", "params": params}
        case.headers["Accept"] = "application/json, text/event-stream"
    for item in body if isinstance(body, list) else [body]:
        if isinstance(item, dict):
            _make_plausible(path, item, luck)


def _bring_times_near(item, luck):
    for name, value in item.items():
        if luck % 3 and isinstance(value, str) and re.match(r"\d{4}-", value):
            item[name] = f"{2026 + luck // 3 % 2}{value[4:]}"


def _make_plausible(path, item, luck):
    _bring_times_near(item, luck)
    if "metric" in item:
        item["metric"] = "subscribers"
        item.pop("unavailable" if item.get("value") is not None else "value", None)
    if path == "/v1/decisions":
        for name in ("recommend", "default", "default_at", "callback"):
            item.pop(name, None)
        if luck % 4 == 0:
            item["callback"] = GIVEN["trap"]
    if isinstance(item.get("soul"), str):
        item["soul"] = f"## Objective\n{item['soul']}"


def _as_from_github(case, luck):
    case.path_parameters["slug"] = "substack"
    if isinstance(case.body, dict) and isinstance(run := case.body.get("workflow_run"), dict):
        case.body["repository"] = run["head_repository"] = {"full_name": GIVEN["repo"]}
        _bring_times_near(run, luck)
        run["path"] = f".github/workflows/{GIVEN['file']}"
    if not isinstance(case.body, dict | list):
        return
    signed = hmac.new(
        GIVEN["hook_secret"].encode(), json.dumps(case.body, default=str).encode(), hashlib.sha256
    )
    case.headers["X-Hub-Signature-256"] = f"sha256={signed.hexdigest()}"
    case.headers["X-GitHub-Event"] = "workflow_run"


@schemathesis.hook
def map_query(_context, query):
    """A long poll is right to take a minute."""
    try:
        return query | {"wait": 0.001} if float(query["wait"]) > 0 else query
    except (KeyError, TypeError, ValueError, OverflowError):
        return query
