"""Facts joined across files."""
