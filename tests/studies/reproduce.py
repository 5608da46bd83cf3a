"""Reruns the papers with the public API, and writes the tables and plots of two pages."""

import argparse
import re
import warnings
from pathlib import Path

import pandas as pd

from tests.shared import ROOT, load

from .datasets import paper_sets
from .defaults import (
    OTHER_SETS,
    abstaining,
    flagged,
    like_determinacy,
    structure_rules,
    todays_defaults,
)
from .paper import claims, distances, paper_protocol, table_1, table_2, tables_b3_b4, tables_b5_b6
from .plots import plots
from .runs import run_all

DOC = ROOT / "doc"
PAGES = DOC / "reproduction.md", ROOT / "tests" / "studies" / "paper-tables.md"


def write(tables):
    """Replace what stands between <!-- name --> and <!-- end -->, keeping the prose around it."""
    pages = {path: path.read_text(encoding="utf-8") for path in PAGES}
    for name, table in tables.items():
        place = re.compile(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)")
        found = [path for path, text in pages.items() if place.search(text)]
        if len(found) != 1:
            raise SystemExit(f"The pages need one place for '{name}'.")
        pages[found[0]] = place.sub(lambda m, t=table: f"{m[1]}\n{t}\n{m[2]}", pages[found[0]])
    for path, text in pages.items():
        path.write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the ARFF files")
    parser.add_argument("results", type=Path, nargs="?", help="the paper's results, as CSV")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = arguments.folder
    results = arguments.results or folder.resolve().parents[1] / "reference" / "paper-results.csv"
    tables = {row["name"]: data for row, data in paper_sets(folder, results)}
    if not tables:
        raise SystemExit(f"None of the paper's files is in {folder}.")
    paper = pd.read_csv(results, index_col="name").loc[list(tables)]
    runs, today = run_all(paper_protocol, tables), run_all(todays_defaults, tables)
    others = run_all(todays_defaults, {n: load(folder / f"{n}.arff") for n in OTHER_SETS})
    found = {
        part.__name__: part(runs, paper) for part in (distances, tables_b3_b4, tables_b5_b6, claims)
    }
    found |= {
        "table_1": table_1(folder),
        "table_2": table_2(folder),
        "flagged": flagged(folder),
        "structure_rules": structure_rules({"paper sets": today, "other sets": others}),
        "lncc": like_determinacy(today, "LNCC", "LNCC"),
        "baseline": like_determinacy(today, "TAN", "Abstaining naive Bayes")
        + "\n"
        + abstaining(today),
    }
    write(found)
    plots(runs, paper, today, DOC / "images" / "reproduction.png")
    print(found["distances"], found["structure_rules"], sep="\n")


if __name__ == "__main__":
    main()
