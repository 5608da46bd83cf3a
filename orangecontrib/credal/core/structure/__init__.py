"""Learning which feature depends on which."""
