"""Makes an Orange learner and model of a family from the core."""
