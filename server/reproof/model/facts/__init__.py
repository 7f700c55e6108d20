"""What readers learn from files. Every fact is a NamedTuple of plain values, so that it can be cached."""
