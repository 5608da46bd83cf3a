"""What the whole core shares: array conventions, limits, root finding and scores."""
