"""What can be done to a workflow, and the one gate through which it passes."""
