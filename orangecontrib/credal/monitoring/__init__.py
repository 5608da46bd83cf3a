"""Whether a model's promise still applies: to a batch of new rows, and once outcomes are known."""
