"""The connectors: services on which Pulse starts steps, or whose runs it watches. Each is a folder here.

To add one, such as GitLab:
1. Its keys in workflow.yml. Subclass `RemoteSpec` in bot/spec/gitlab.py and give `StepSpec` the field
   `gitlab`. To watch runs too, do the same with `WatchSpec` and `WorkflowSpec`. Give the step's field
   `exclude_if=lambda value: value is None`, or every plan's fingerprint changes and its approvals lapse.
2. Its calls, in a folder whose `CONNECTOR` is an `interface.Connector`, and a line in `registry`.

Waiting, time limits, polling and its troubles, the hook's route, alarms, `connect` and `doctor` then follow.
"""
