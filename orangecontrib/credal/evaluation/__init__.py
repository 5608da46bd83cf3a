"""Measuring and comparing classifiers that may answer with several classes."""
