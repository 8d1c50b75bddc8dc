"""Reports each run of an Airflow DAG to Pulse, with the DAG's id as its route.

Put this file in the dags folder, give the DAG processor Pulse's client, PULSE_URL and PULSE_TOKEN, and
name the callbacks:

    from airflow_callback import report_failure, report_success

    with DAG("nightly", on_success_callback=report_success, on_failure_callback=report_failure):
        ...
"""

import uuid
from collections.abc import Mapping
from typing import Any

import pulse


def report_success(context: Mapping[str, Any]) -> None:
    _report(context, None)


def report_failure(context: Mapping[str, Any]) -> None:
    _report(context, context.get("reason") or "The DAG failed.")


def _report(context: Mapping[str, Any], error: object) -> None:
    dag_id, started = context["dag"].dag_id, getattr(context.get("dag_run"), "start_date", None)
    # A run that is cleared keeps its id and starts again, and is then a new run to Pulse.
    key = uuid.uuid5(uuid.NAMESPACE_URL, f"{dag_id}/{context['run_id']}/{started}")
    with pulse.run(dag_id[:64], id=f"airflow-{key}", started_at=started) as run:
        run.log(f"Airflow run {context['run_id']}")
        if error:
            run.fail(error)
