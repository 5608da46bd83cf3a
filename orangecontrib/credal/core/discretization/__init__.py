"""Cutting numeric columns into intervals."""
