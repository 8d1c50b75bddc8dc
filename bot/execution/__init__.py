"""Carries out a plan: its steps, recovery after a crash, the Builder and the connectors."""
