"""What the operator does to the store as a whole: backing it up, restoring it, and erasing a goal."""
