"""How well a risk tells one class from the rest: the figures, their intervals and the curves."""
