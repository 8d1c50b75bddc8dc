"""Forms. Each input's block id is the name under which its handler reads it."""
