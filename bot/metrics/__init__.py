"""Metrics: their readings, anomalies, status and charts."""
