"""Count tables read as a Bayesian network: its factors, and the pass that multiplies them."""
