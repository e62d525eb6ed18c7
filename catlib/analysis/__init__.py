"""Analyses that take any model."""
