"""Finding functions that were written twice: normal forms, fingerprints, areas, channels and groups."""
