"""What `import pulse` offers. The commands share the code beneath it, and never import this."""
