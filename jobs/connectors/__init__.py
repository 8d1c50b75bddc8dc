"""The jobs that talk to other services."""
