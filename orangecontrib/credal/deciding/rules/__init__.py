"""The decision rules, a file each. Pickled learners name them in this module."""

from .costs import Costs
from .coverage import Coverage
from .cutoffs import Cutoffs
from .error_limit import ErrorLimit
from .miss_limit import MissLimit
from .review_limit import ReviewLimit
from .utility import Utility

__all__ = ["Costs", "Coverage", "Cutoffs", "ErrorLimit", "MissLimit", "ReviewLimit", "Utility"]
