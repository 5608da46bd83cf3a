"""What each feature's blank would say if it were trusted, and what doubting it costs."""

import numpy as np
import pandas as pd

from ..core.additive.classifier import Rows
from ..core.additive.layout import dense_columns
from ..core.additive.options import Doubt, known_shares
from ..core.common.blanks import are_few
from ..core.common.progress import Progress, nth_part
from .points import NamedLines

_COLUMNS = ["training_rows", "counts_as", "speaks_for", "odds", "undecided"]
_COUNTS_AS = {Doubt.NONE: "own points", Doubt.ANY: "any value", Doubt.AVERAGE: "own or average"}


def blank_costs(named: NamedLines, rows: Rows, progress: Progress) -> pd.DataFrame:
    """Return what `AdditiveModel.blanks` gives."""
    classifier, lines = named.classifier, {}
    features = np.flatnonzero(~are_few(classifier.training_blanks)).tolist()
    for done, j in enumerate(features):
        line, report = classifier.feature_lines[j], nth_part(progress, done, len(features))
        beyond_average = line.points[-1] - known_shares(line, 0) @ line.points
        blank = rows.take(np.flatnonzero(np.isnan(dense_columns(rows.cells, [j])[:, 0])))
        is_this, n_rows = np.arange(len(named.features)) == j, classifier.training_blanks[j]
        trusting, doubting = (
            named.sets(blank.with_blanks(np.where(is_this, doubt, rows.blanks)), report)
            for doubt in (Doubt.NONE, named.untrusted_doubts[j])
        )
        lines[named.features[j].name] = (
            round(n_rows),
            _COUNTS_AS[Doubt.ANY if rows.blanks[j] == Doubt.ANY else named.blank_doubts[j]],
            named.classes[beyond_average.argmax()],
            float(np.exp(np.ptp(beyond_average))),
            int((trusting.sum(axis=1) == 1).sum() - (doubting.sum(axis=1) == 1).sum()),
        )
    frame = pd.DataFrame(list(lines.values()), pd.Index(lines, name="feature"), _COLUMNS)
    return frame.sort_values("odds", ascending=False, kind="stable")
