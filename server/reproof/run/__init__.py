"""The only code that executes a project: always on a copy, and only when asked."""
