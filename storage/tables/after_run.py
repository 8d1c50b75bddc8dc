"""What follows a run."""
