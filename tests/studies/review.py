"""How many new rows a review limit of 15% leaves undecided, on everyday tables of two classes.

.venv/bin/python -m tests.studies.review TABLE_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import Table

from orangecontrib.credal import AdditiveLearner, DecisionLearner, ReviewLimit, WholePoints
from orangecontrib.credal.data import notices

BASES = {
    "Curves": AdditiveLearner(max_features=10),
    "20 points to double": AdditiveLearner(max_features=10, whole_points=WholePoints(doubling=20)),
    "4 points to double": AdditiveLearner(max_features=5, whole_points=WholePoints()),
}
FEWEST_ROWS = 800


def shares_left(data):
    """Learn from one half of the rows, and answer the other."""
    train, test = np.array_split(np.random.default_rng(0).permutation(len(data)), 2)
    models = (DecisionLearner(base, ReviewLimit(0.15))(data[train]) for base in BASES.values())
    return [1 - model.predict_set(data[test]).determinate.mean() for model in models]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    tables = (Table(str(path)) for path in sorted(parser.parse_args().folder.glob("*.tab")))
    with notices.collect():
        shares = {
            data.name: shares_left(data)
            for data in tables
            if len(data.domain.class_var.values) == 2 and len(data) >= FEWEST_ROWS
        }
    frame = pd.DataFrame(shares, list(BASES)).T
    print(
        pd.concat([frame, frame.agg(["mean", "min", "max"])]).to_string(
            float_format="{:.1%}".format
        )
    )


if __name__ == "__main__":
    main()
