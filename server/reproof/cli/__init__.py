"""The command line: one module per command, imported when chosen."""
