"""The Credal Additive Model: its learner, points, reading and reasons.

Its mathematics is in `core/additive`. Older files name its classes in this module.
"""

from .learner import AdditiveLearner
from .model import AdditiveModel

__all__ = ["AdditiveLearner", "AdditiveModel"]
