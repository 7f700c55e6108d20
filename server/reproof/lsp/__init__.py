"""The language server. `main.serve` starts it; all reading and judging happens in `worker`."""
