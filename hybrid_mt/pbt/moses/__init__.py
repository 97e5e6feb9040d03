"""The phrase-based engine that drives the real Moses and KenLM."""
