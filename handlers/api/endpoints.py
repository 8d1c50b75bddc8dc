"""Every call of the API."""

from handlers.api import builder, decisions, goal, notes, reports

ENDPOINTS = [*reports.ENDPOINTS, *notes.ENDPOINTS, *goal.ENDPOINTS, *decisions.ENDPOINTS, *builder.ENDPOINTS]
