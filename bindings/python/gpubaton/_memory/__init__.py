"""Linear memory: exporting it, and copying to and from it."""
