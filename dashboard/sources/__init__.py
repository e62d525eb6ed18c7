"""Data that a view does not simulate: published, uploaded, or from its class."""
