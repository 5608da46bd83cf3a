"""Brings what earlier releases stored up to today's formats."""

import sys
from importlib import import_module

#: Pickles name the module of each class.
_MOVED_MODULES = {
    "learners": "counting.learners",
    "models": "counting.models",
    "scorecard": "counting.scorecard",
}


def register_moved_modules() -> None:
    for old, new in _MOVED_MODULES.items():
        sys.modules[f"{__package__}.{old}"] = import_module(f"{__package__}.{new}")
