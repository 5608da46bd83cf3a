"""Training rows as arrays, and their count tables."""
