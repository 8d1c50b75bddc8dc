"""Readings: taking them in, doubting them and reading them back."""
