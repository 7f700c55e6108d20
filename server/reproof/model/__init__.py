"""Frozen values that every layer shares: text, spans, facts and findings."""
