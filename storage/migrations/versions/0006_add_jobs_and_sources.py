"""Adds what is kept of a job, and of a metric's source."""

import json

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql.sqltypes import AutoString, UTCDateTime

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("route", sa.Column("paused_at", UTCDateTime()))
    op.add_column("route", sa.Column("resumed_at", UTCDateTime()))
    op.add_column("route", sa.Column("offered", AutoString()))
    op.add_column("workflow", sa.Column("paused_routes", sa.JSON()))
    op.add_column("workflow", sa.Column("undated_sources", sa.JSON()))
    _date_each_routes_schedules()


def _date_each_routes_schedules() -> None:
    op.add_column("workflow", sa.Column("rescheduled_at", sa.JSON(), server_default="{}", nullable=False))
    changed_at, rescheduled_at = (
        sa.column("schedules_changed_at", UTCDateTime()),
        sa.column("rescheduled_at", sa.JSON()),
    )
    workflow = sa.table("workflow", sa.column("id"), sa.column("spec"), changed_at, rescheduled_at)
    changed = sa.select(workflow.c.id, workflow.c.spec, changed_at).where(changed_at.is_not(None))
    for workflow_id, spec, at in op.get_bind().execute(changed).all():
        times = {each.get("route", ""): at.isoformat() for each in json.loads(spec).get("schedules", [])}
        op.get_bind().execute(
            workflow.update().where(workflow.c.id == workflow_id).values(rescheduled_at=times)
        )
    op.drop_column("workflow", "schedules_changed_at")
