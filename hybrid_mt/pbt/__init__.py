"""Phrase-based translation: Moses' formats, tuning, and the steps of back-translation."""
