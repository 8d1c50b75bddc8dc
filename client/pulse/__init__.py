"""What a workflow needs in order to report to Pulse and ask it. It imports only the standard library."""

__version__ = "0.1.0"
