"""Inference in the likelihood-based naive credal classifier."""
