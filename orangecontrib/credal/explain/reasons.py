"""What every model that explains itself shares: its public calls, and the usual reasons."""

from collections.abc import Sequence
from itertools import compress

import pandas as pd

from ..base.explanation import Explanation, Measurement, Reason, worth_measuring
from ..core.common.arrays import Bools, Floats
from ..core.common.progress import Progress, no_progress
from ..data.frames import indexed
from ..data.tables import NewRows, as_table, one_row
from ..data.words import estimated, percent
from ..prediction import CautiousModel


class ExplainingModel(CautiousModel):
    def explain(self, row: NewRows, pair: tuple[str, str] | None = None) -> Explanation:
        """Say why one `row` gets its set, comparing `pair` or else the two leading classes.

        Under a decision rule, `evidence` and `margin` are the base's, before calibration.
        """
        return self._read(one_row(row, self)).checked_explanation(pair)

    def explain_all(
        self, data: NewRows, callback: Progress = no_progress, *, details: bool = False
    ) -> pd.DataFrame:
        """Return a row per row: `explain`'s cause and sentence, `best_guess` and `measure_next`.

        `details` adds `cause_features`, the `rival` class that keeps the row open, and the row's
        own values that speak most for its best guess, `factors_for`, and for the `runner_up`,
        `factors_against`. `data` and `callback` are as in `predict_set`.

        >>> from Orange.data import Table
        >>> from orangecontrib.credal import NCCLearner
        >>> titanic = Table("titanic")
        >>> why = NCCLearner()(titanic).explain_all(titanic[0], details=True)
        >>> why.loc[0, ["best_guess", "factors_for", "factors_against"]].tolist()
        ['no', 'sex = male', 'status = first']
        """
        return indexed(self._read(as_table(data, self)).reasons_frame(details, callback), data)


def about_probable(name: str, chance: float) -> str:
    return f"'{name}' is {'about ' * (chance < 0.995)}{estimated(chance, 0)} probable"


def balanced_reason(pair: Sequence[int], chances: Floats, classes: Sequence[str]) -> Reason:
    both = " against ".join(f"{percent(chances[c], 0)} for '{classes[c]}'" for c in pair)
    return Reason("balanced", f"Undecided because the evidence is balanced: about {both}.", "")


def thin_reason(detail: str, features: Sequence[str]) -> Reason:
    sentence = f"Undecided because training has too few cases like this one: {detail}."
    return Reason("few cases", sentence, "", "", tuple(features))


def with_classes(
    reason: Reason,
    leader: int,
    pair: Sequence[int],
    kept: Bools,
    classes: Sequence[str],
    to_measure: Sequence[Measurement],
) -> Reason:
    """Add an undecided row's best guess, its rival from `pair`, and what to measure next."""
    return reason._replace(
        best_guess=classes[leader],
        measure_next=worth_measuring(list(compress(classes, kept)), to_measure),
        rival=next(classes[c] for c in pair[::-1] if c != leader),
    )
