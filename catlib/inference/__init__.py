"""Inference engines: pure functions from arrays to posteriors."""
