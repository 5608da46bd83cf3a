"""A lender's reasons, picked one at a time."""


def reasons(features, more_is_worse):
    """Each feature is its name, all its bands' points, and all the points that the row may have."""
    left = []
    for name, bands, possible in features:
        losses = [[x - band if more_is_worse else band - x for band in bands] for x in possible]
        left.append((name, min(max(against_bands) for against_bands in losses)))
    named = []
    for _ in range(4):
        costliest = ("", 0)
        for candidate in left:
            if candidate[1] > costliest[1]:
                costliest = candidate
        named.append(costliest[0])
        left = [candidate for candidate in left if candidate is not costliest]
    return named
