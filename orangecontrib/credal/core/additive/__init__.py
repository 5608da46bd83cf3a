"""The credal additive model: a logistic model whose scores are sums of curves and tables."""
