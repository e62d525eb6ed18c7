"""Reusable figures, one a file."""
