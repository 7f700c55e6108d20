"""Suggestions, and the only code that writes in a project."""
