"""The app notebook and one lesson notebook a page."""
