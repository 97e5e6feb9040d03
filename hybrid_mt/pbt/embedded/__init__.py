"""The phrase-based engine that needs no outside tools."""
