"""Runs of several learners on many tables. A run is a dict that holds its scores."""

import pandas as pd
from joblib import Parallel, delayed


def named(learners):
    for name, learner in learners.items():
        learner.name = name
    return list(learners.values())


def column(runs, learner, score):
    return pd.Series({name: run["scores"].loc[learner, score] for name, run in runs.items()})


def run_all(job, tables):
    return dict(
        zip(tables, Parallel(-1)(delayed(job)(data) for data in tables.values()), strict=True)
    )
