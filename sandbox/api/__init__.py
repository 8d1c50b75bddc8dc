"""The Web API methods that the stand-in serves."""
