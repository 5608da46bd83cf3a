"""A saved selection is restored only for the data that it was made on."""

from hashlib import sha256
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.widgets.settings import Setting
from scipy import sparse

_DROPPED = "The saved selection was made on other data, so it was not restored. Select again."
_UNCHECKED = (
    "Check the selection. An earlier release saved it, without a record of its data, "
    "so it is right only if the data has not changed since."
)


def fingerprint(source: object) -> str:
    """Return a digest of a table's columns and cells, or of anything else's repr."""
    if not isinstance(source, Table):
        return sha256(repr(source).encode()).hexdigest()[:20]
    columns = source.domain.variables + source.domain.metas
    digest = sha256(repr([(v.name, getattr(v, "values", ())) for v in columns]).encode())
    for part in (source.X, source.Y, source.metas):
        if sparse.issparse(part):
            part = part.tocsr(copy=True)
            part.sum_duplicates()  # equal cells can be stored in several ways
            part.eliminate_zeros()
            digest.update(
                part.indices.astype(np.int64).tobytes() + part.indptr.astype(np.int64).tobytes()
            )
            part = part.data
        if part.dtype == object:
            digest.update("\0".join(map(str, part.flat)).encode(errors="replace"))
        else:  # a gap has several bit patterns
            digest.update(np.nan_to_num(part.astype(float), nan=-1.2345e300).tobytes())
    return digest.hexdigest()[:20]


class SelectionGuard:
    """For a widget with a saved selection. A `source` is the table that rows are selected from,
    or plain data that stands for it.
    """

    #: The fingerprint of the selection's source. Workflows of format 1 have none.
    selected_from = Setting("", schema_only=True)

    Warning: Any
    _has_had_source = False
    _last_source: object = None
    _printed: tuple[object, str] = (None, "")

    def remember_selection(self, source: object) -> None:
        """Call when the user selects something."""
        self.selected_from = self._fingerprint(source)
        self._warn("")

    def keeps_selection(self, source: object, *, has_selection: bool) -> bool:
        """Call when a source arrives, or None. Tell whether the selection still stands."""
        if source is not None and source is self._last_source:
            return True  # another input has changed, and a warning must outlast that
        self._last_source = source
        self._warn("")
        if source is None:
            self._printed = (None, "")
            return True  # the same data may come back, as it does while a workflow opens
        is_saved, self._has_had_source = not self._has_had_source, True
        if not has_selection:
            self._printed = (None, "")
            return True
        made_on, self.selected_from = self.selected_from, self._fingerprint(source)
        if is_saved and made_on != self.selected_from:
            self._warn(_DROPPED if made_on else _UNCHECKED)
        return made_on == self.selected_from or (is_saved and not made_on)

    def _fingerprint(self, source: object) -> str:
        if self._printed[0] is not source:
            self._printed = source, fingerprint(source)
        return self._printed[1]

    def _warn(self, text: str) -> None:
        self.Warning.add_message("selection")
        self.Warning.selection(text, shown=bool(text))
