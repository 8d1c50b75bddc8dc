"""The operator's commands, a module each. `pulse.cli` lists them, and imports the one that is typed."""
