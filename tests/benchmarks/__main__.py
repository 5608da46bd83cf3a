"""Time and memory, as ratios to baselines from the same run. Prints Markdown tables."""

import argparse
import warnings
from pathlib import Path

from . import (
    additive,
    arff,
    command,
    corners,
    decisions,
    inference,
    monitoring,
    queries,
    reasons,
    scorecard,
    speed,
    tables,
)

PARTS = {
    part.__name__: part
    for part in (
        command.command,  # first, as Linux counts this process's memory toward a child's peak
        *(speed.ratios, speed.folds, speed.non_mar, speed.scale),
        *(tables.numeric, tables.many_classes, tables.sparse_tables, arff.arff),
        *(inference.robustness, inference.robustness_with_gaps),
        *(inference.training_rows_with_gaps, inference.silences),
        *(additive.additive, additive.additive_long, additive.additive_scale),
        *(scorecard.scorecard, decisions.decisions, decisions.groups, reasons.reasons),
        *(monitoring.checks, corners.many_costs, corners.wide_changes, corners.wide_arcs),
        queries.queries,
        queries.workbook,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="holds UCI ARFF files")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.only:
        print(PARTS[name](arguments.folder), flush=True)


if __name__ == "__main__":
    main()
