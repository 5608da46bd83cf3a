"""Reading dense ARFF files, against pandas on the same rows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import Table

import orangecontrib.credal  # noqa: F401  (registers the ARFF reader)
from tests.markdown import markdown_table
from tests.measuring import best_times, peak_megabytes

NOMINAL = ("low", "medium", "high", "unknown")
#: For each kind of column: its type, and how to draw its cells as text.
KINDS = {
    "short": ("numeric", lambda rng, n: rng.normal(size=n).round(3).astype(str)),
    "full": ("numeric", lambda rng, n: rng.normal(size=n).astype(str)),
    "nominal": ("{" + ",".join(NOMINAL) + "}", lambda rng, n: rng.choice(NOMINAL, n)),
    "quoted": ("{'a b','c d'}", lambda rng, n: rng.choice(["'a b'", "'c d'"], n)),
}
FILES = {
    "Numbers with 3 decimals": (700_000, ["short"] * 20),
    "Categories": (700_000, ["nominal"] * 20),
    "Both, some in quotes": (700_000, ["short", "nominal", "short", "quoted"] * 5),
    "Numbers with 17 digits": (250_000, ["full"] * 20),
    "Both, wide": (7_000, ["short", "nominal"] * 1_000),
}


def write_files(folder, n_rows, kinds):
    """Write the same rows, with a class and 2% gaps, as ARFF and as CSV."""
    rng, kinds, repeats = np.random.default_rng(0), [*kinds, "nominal"], 10
    columns = [KINDS[kind][1](rng, n_rows // repeats) for kind in kinds]
    columns = [np.where(rng.random(len(c)) < 0.02, "?", c).tolist() for c in columns]
    rows = "".join(",".join(row) + "\n" for row in zip(*columns, strict=True)) * repeats
    header = "".join(f"@attribute a{i} {KINDS[kind][0]}\n" for i, kind in enumerate(kinds))
    paths = folder / "rows.arff", folder / "rows.csv"
    for path, text in zip(paths, (f"@relation r\n{header}@data\n{rows}", rows), strict=True):
        path.write_bytes(text.encode())
    return paths


def measure(arff_path, csv_path):
    read = partial(Table, str(arff_path))
    as_csv = partial(pd.read_csv, csv_path, header=None, na_values="?", quotechar="'")
    times, table = best_times({"ARFF": read, "CSV": as_csv}, 3), read()
    return [
        f"{len(table):,} × {len(table.domain):,}",
        f"{arff_path.stat().st_size / 1e6:.0f}",
        f"{times['ARFF']:.1f}",
        f"{times['ARFF'] / times['CSV']:.1f}",
        f"{peak_megabytes(read) * 1e6 / (table.X.nbytes + table.Y.nbytes):.1f}",
    ]


def arff(_folder):
    with tempfile.TemporaryDirectory() as scratch:
        rows = [[name, *measure(*write_files(Path(scratch), *f))] for name, f in FILES.items()]
    header = ["Dense ARFF", "Size", "MB", "Seconds", "Time over pandas", "Peak over the table"]
    return markdown_table(header, rows)
