"""How far probabilities are from what happens."""

import numpy as np

from orangecontrib.credal.core.decisions.calibration import reliability


def calibration_error(probabilities, truth, weights):
    """Return the mean distance between the top probability and the share right, over ten bins."""
    rows, said, right = reliability(probabilities, truth, weights).T
    return float(rows @ np.abs(said - right) / rows.sum())
