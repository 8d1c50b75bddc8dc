"""Every call of the API."""

from handlers.api import builder, decisions, goal, reports

ENDPOINTS = [*reports.ENDPOINTS, *goal.ENDPOINTS, *decisions.ENDPOINTS, *builder.ENDPOINTS]
