"""Fitting a linkage to an ankle path: the default search, and the method of the report."""
