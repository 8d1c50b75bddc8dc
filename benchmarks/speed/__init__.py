"""Times Pulse as its users meet it: real `pulse` processes, with stand-ins for Slack and the model."""
