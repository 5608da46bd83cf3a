"""Inference in tree-augmented models."""
