"""Decision rules: from any classifier's probabilities to sets, and what may be promised."""
