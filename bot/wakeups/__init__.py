"""The agent's queue, whether there is a model to serve it, and what that model costs."""
