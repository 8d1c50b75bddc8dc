"""Alarms: what is wrong now, when something next could be, and who has been told."""
