"""A scan from end to end: list, read, assemble, judge."""
