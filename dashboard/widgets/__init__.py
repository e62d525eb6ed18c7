"""Widgets with JavaScript of their own, each beside its script."""
