"""The figures of doc/monitoring.md: false alarms, and changes that are named."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.classification import NaiveBayesLearner

from orangecontrib.credal import DecisionLearner, check_batch
from tests.markdown import markdown_table
from tests.monitoring.tables import with_cells
from tests.studies.datasets import every_table

SEEDS, MOST_ROWS, BATCH = range(5), 2000, 200
CHANGES = {
    "× 100": lambda x, rng: x * 100,
    "÷ 12": lambda x, rng: x / 12,
    "+ 1 standard deviation": lambda x, rng: x + np.nanstd(x),
    "30% new gaps": lambda x, rng: np.where(rng.random(len(x)) < 0.3, np.nan, x),
}


def run(data, seed):
    """A third of the rows, or 200, are the batch. Naive Bayes uses every feature."""
    rng = np.random.default_rng(seed)
    order, n_rows = rng.permutation(len(data)), min(len(data) // 3, BATCH)
    batch, train = data[order[:n_rows]], data[order[n_rows:][:MOST_ROWS]]
    model = DecisionLearner(NaiveBayesLearner(), folds=2)(train)
    like = check_batch(model, batch)
    found = {"rows": n_rows, "alarm": bool(like.shifted), "unfamiliar": like.unfamiliar.mean()}
    found["answers"] = like.risk_shifted
    columns = zip(data.domain.attributes, train.X.T, strict=True)
    numbers = [v.name for v, x in columns if v.is_continuous and len(set(x[x == x])) > 10]
    for label, change in CHANGES.items() if numbers else ():
        name = rng.choice(numbers)
        changed = with_cells(batch, name, change(batch.get_column(name), rng))
        found[label] = name in check_batch(model, changed).shifted
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds r/*.tab and uci/*.arff")
    warnings.simplefilter("ignore")
    tables = [data for _, data in every_table(parser.parse_args().folder) if len(data) >= 150]
    runs = pd.DataFrame([run(data, seed) for data in tables for seed in SEEDS]).astype(float)
    parts = {"All batches": runs, "Under 100 rows": runs[runs["rows"] < 100]}
    labels = {
        "alarm": "Like batches with a shifted feature",
        "answers": "Like batches with shifted answers",
        "unfamiliar": "Ordinary rows unfamiliar",
    }
    labels |= {label: f"A feature named after {label}" for label in CHANGES}
    rows = [
        [text, *(f"{x[key].mean():.2%}" for x in parts.values())] for key, text in labels.items()
    ]
    header = [f"{len(tables)} tables", *(f"{name} ({len(x):,})" for name, x in parts.items())]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
