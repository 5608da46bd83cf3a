"""Inference in the naive credal classifier."""
