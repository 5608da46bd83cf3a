"""What a learner declares and a model offers, whatever their family."""
