"""Adds what is kept of a job, and of a metric's source."""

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
