"""A strict local stand-in for Slack, with a browser page on top. Start at `sandbox.slack.Slack`."""
