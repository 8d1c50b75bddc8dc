"""Workflows and their goals: finding, making, changing and pausing them."""
