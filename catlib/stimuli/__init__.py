"""Stimulus grids, drawable outlines, category structures and training worlds."""
