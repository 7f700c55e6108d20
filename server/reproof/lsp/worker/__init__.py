"""The process that scans, and the server's handle on it. Nothing here imports the protocol libraries."""
