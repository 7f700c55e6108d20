"""Text to trees with exact positions, one module per syntax. Nothing here knows what a file means."""
