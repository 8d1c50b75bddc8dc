"""Drafts the next migration from the tables: python -m storage.migrations "Add holds"."""

import sys

from alembic import command
from sqlalchemy import create_engine

from storage.engine import alembic_config, revisions

with create_engine("sqlite://").begin() as connection:
    config = alembic_config(connection)
    command.upgrade(config, "head")
    number = len(revisions()) + 1
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
