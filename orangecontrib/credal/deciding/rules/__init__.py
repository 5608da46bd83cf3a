"""The decision rules, a file each. Pickled learners name them in this module."""

from .costs import Costs
from .coverage import Coverage
from .error_limit import ErrorLimit
from .miss_limit import MissLimit
from .utility import Utility

__all__ = ["Costs", "Coverage", "ErrorLimit", "MissLimit", "Utility"]
