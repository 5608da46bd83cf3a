"""What every learner and model shares, and the types of their results."""
