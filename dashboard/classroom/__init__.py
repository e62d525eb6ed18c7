"""Experiment procedures and their store."""
