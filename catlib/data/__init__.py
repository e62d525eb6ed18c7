"""Reading tables, and loaders of published data sets."""
