"""Explanations and structures, in the user's names."""
