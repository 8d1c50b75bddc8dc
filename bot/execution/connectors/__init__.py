"""Steps that run on another service, whichever it is. The connectors themselves are in jobs/connectors."""
