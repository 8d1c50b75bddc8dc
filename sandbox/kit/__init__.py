"""Block Kit: what is valid, how it reads and how its inputs are filled."""
