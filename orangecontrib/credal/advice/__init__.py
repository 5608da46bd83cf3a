"""From answers to action: why rows are undecided, and what would change an answer."""
