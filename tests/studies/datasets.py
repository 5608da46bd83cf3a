"""The TANC paper's data sets, and the other public ones."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from Orange.data import Table

from tests.shared import load


def paper_sets(folder, results):
    """Yield each row of the paper's results whose file is in `folder`, with its table."""
    with Path(results).open(newline="") as file:
        for row in csv.DictReader(file):
            path = Path(folder) / row["file"]
            if path.is_file():
                yield row, load(path, row["target"], row["ignore"].split())


def public_sets(folder, results, most_rows=2000, place=0):
    """Yield the name and table of every file, with the paper's target and at most so many rows.

    Of several targets for one file, `place` picks one.
    """
    by_file = defaultdict(list)
    with Path(results).open(newline="") as file:
        for row in csv.DictReader(file):
            by_file[row["file"]].append(row)
    for path in sorted(Path(folder).glob("*.arff")):
        row = by_file.get(path.name, [{}])[place]
        data = load(path, row.get("target", ""), row.get("ignore", "").split())
        data = data[~np.isnan(data.Y)]
        if len(data) > most_rows:
            data = data[np.sort(np.random.default_rng(0).choice(len(data), most_rows, False))]
        yield path.stem, data


def every_table(folder):
    """Yield the name and the rows with a class of each table in `folder`'s r/ and uci/."""
    for path in sorted([*folder.glob("r/*.tab"), *folder.glob("uci/*.arff")]):
        data = Table(str(path))
        if data.domain.has_discrete_class:
            yield path.stem, data[~np.isnan(data.Y)]
