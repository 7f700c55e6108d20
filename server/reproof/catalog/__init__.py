"""Rule text, loaded from packs."""
