"""The commands that a workflow calls. They go over HTTP and import only the standard library."""
