"""A finished system, from raw text to raw text."""
