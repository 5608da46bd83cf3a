"""The TANC paper's data sets, and the other public ones."""

import csv
from pathlib import Path

import numpy as np

from tests.shared import load


def paper_sets(folder, results):
    """Yield each row of the paper's results whose file is in `folder`, with its table."""
    with Path(results).open(newline="") as file:
        for row in csv.DictReader(file):
            path = Path(folder) / row["file"]
            if path.is_file():
                yield row, load(path, row["target"], row["ignore"].split())


def public_sets(folder, results, most_rows=2000):
    """Yield the name and table of every file, with the paper's target and at most so many rows."""
    with Path(results).open(newline="") as file:
        first_rows = {row["file"]: row for row in reversed(list(csv.DictReader(file)))}
    for path in sorted(Path(folder).glob("*.arff")):
        row = first_rows.get(path.name, {})
        data = load(path, row.get("target", ""), row.get("ignore", "").split())
        data = data[~np.isnan(data.Y)]
        if len(data) > most_rows:
            data = data[np.sort(np.random.default_rng(0).choice(len(data), most_rows, False))]
        yield path.stem, data
