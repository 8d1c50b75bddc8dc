"""The agent: one loop for every kind of turn, its tools, its prompts and its meter."""
