"""Fitting models to trials, and comparing them."""
