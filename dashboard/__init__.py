"""The Voila dashboard. It holds no model maths."""
