"""The figures of doc/blanks.md: what doubting blanks costs, and what it prevents."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib.credal import AdditiveLearner, DecisionLearner, MissLimit, Utility
from orangecontrib.credal.base.model import read
from tests.markdown import markdown_table
from tests.monitoring.tables import with_cells
from tests.studies.datasets import every_table

MOST_ROWS, BLANKED = 3000, 3


def u65(sets, truth):
    share = sets[np.arange(len(truth)), truth] / sets.sum(axis=1)
    return np.mean(1.6 * share - 0.6 * share**2)


def both_sets(model, rows):
    """Return the sets, and those with every blank at its own points."""
    reading = read(model, rows)
    is_doubted = reading.unfamiliar.rows & hasattr(model, "rule")
    return reading.sets()[0], reading.trusting().sets()[0] | is_doubted[:, None]


def strongest_seldom_blank(model, train):
    frame = model.points().to_frame()
    names = [name for name in frame["feature"].unique() if name in train.domain]
    blanks = {name: np.isnan(train.get_column(name)) for name in names}
    return [name for name, x in blanks.items() if x.mean() < 0.1 or x.sum() < 5][:BLANKED]


def run(data):
    rows = data[np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]]
    train, test = rows[len(rows) // 3 :], rows[: len(rows) // 3]
    ruled = DecisionLearner(AdditiveLearner(), Utility(), folds=3)(train)
    models = {"alone": ruled.base, "close calls": ruled, "miss limit": ruled.with_rule(MissLimit())}
    truth, every = test.Y.astype(int), np.arange(len(test))
    is_unfamiliar = read(ruled, test).unfamiliar.rows
    figures = {"gaps": data.has_missing_attribute(), "unfamiliar": is_unfamiliar.mean()}
    names = strongest_seldom_blank(ruled.base, train)
    for label, model in models.items():
        sets, trusting = both_sets(model, test)
        figures |= {(label, "u65"): u65(sets, truth), (label, "u65 trusting"): u65(trusting, truth)}
        figures[label, "raised"] = 0
        for name in names:
            after, after_trusting = both_sets(model, with_cells(test, name, np.nan))
            misses = [np.bincount(truth, ~x[every, truth], x.shape[1]) for x in (sets, after)]
            figures[label, "raised"] += (misses[1] > misses[0]).sum()
            figures.setdefault((label, "missed"), 1 - after[every, truth].mean())
            figures.setdefault((label, "missed trusting"), 1 - after_trusting[every, truth].mean())
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds r/*.tab and uci/*.arff")
    warnings.simplefilter("ignore")
    tables = {
        name: data for name, data in every_table(parser.parse_args().folder) if len(data) >= 60
    }
    runs = pd.DataFrame([run(data) for data in tables.values()], list(tables)).astype(float)
    gaps, labels = runs[runs["gaps"] > 0], ("alone", "close calls", "miss limit")

    def line(title, frame, score, form):
        cells = ([frame[label, score + x].mean() for x in ("", " trusting")] for label in labels)
        return [title, *(f"{now:{form}} ({trusting:{form}})" for now, trusting in cells)]

    lines = [
        line(f"u65, {len(runs)} tables", runs, "u65", ".4f"),
        line(f"u65, the {len(gaps)} with gaps", gaps, "u65", ".4f"),
        line("Missed, with the strongest feature blank", runs, "missed", ".1%"),
        ["Classes missed more for a blank", *(f"{runs[x, 'raised'].sum():.0f}" for x in labels)],
    ]
    print(markdown_table(["Doubting (trusting)", *labels], lines))
    print(f"Ordinary rows that are unfamiliar: {runs['unfamiliar'].mean():.2%}")
    print(runs["unfamiliar"].nlargest(8).round(3).to_dict())
    print("Missed more:", [name for name in tables if any(runs[x, "raised"][name] for x in labels)])


if __name__ == "__main__":
    main()
