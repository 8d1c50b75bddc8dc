"""Reports each run of an Airflow DAG to Pulse, with the DAG's id as its route.

Put this file in the dags folder, set PULSE_URL and PULSE_TOKEN for the DAG processor, and name the callbacks:

    from airflow_callback import report_failure, report_success

    with DAG("nightly", on_success_callback=report_success, on_failure_callback=report_failure):
        ...
"""

import json
import logging
import os
import uuid
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.request import Request, urlopen

logger = logging.getLogger(__name__)


def report_success(context: Mapping[str, Any]) -> None:
    _report(context, {"status": "succeeded"})


def report_failure(context: Mapping[str, Any]) -> None:
    _report(context, {"status": "failed", "error": str(context.get("reason") or "The DAG failed.")})


def _report(context: Mapping[str, Any], outcome: dict[str, str]) -> None:
    dag_id, run_id = context["dag"].dag_id, context["run_id"]
    started = getattr(context.get("dag_run"), "start_date", None)
    # A run that is cleared keeps its id and starts again, and is then a new run to Pulse.
    key = uuid.uuid5(uuid.NAMESPACE_URL, f"{dag_id}/{run_id}/{started}")
    run = {
        "id": f"airflow-{key}",
        "route": dag_id[:64],
        "started_at": started.isoformat() if started else None,
        "log": f"Airflow run {run_id}",
    }
    url = os.environ["PULSE_URL"].rstrip("/") + "/v1/runs"
    request = Request(url, json.dumps(run | outcome).encode(), {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['PULSE_TOKEN']}")
    try:
        urlopen(request, timeout=10).close()
    except (OSError, HTTPException) as error:
        logger.warning("Pulse did not take the report of %s: %s", run_id, error)
