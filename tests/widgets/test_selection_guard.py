import pickle

import numpy as np
from Orange.data import Table
from scipy import sparse

from orangecontrib.credal import mark_non_mar
from orangecontrib.credal.widgets.base.selection import fingerprint
from tests.tables import changed

from .driving import messages, send

HEART, ZOO = Table("heart_disease"), Table("zoo")


def test_a_fingerprint_follows_the_cells_and_nothing_else(tmp_path):
    ZOO.save(path := str(tmp_path / "zoo.tab"))
    assert (
        fingerprint(Table(path)) == fingerprint(ZOO) == fingerprint(pickle.loads(pickle.dumps(ZOO)))
    )
    assert fingerprint(mark_non_mar(HEART)) == fingerprint(HEART)
    assert fingerprint(
        changed(HEART, X=np.where(np.isnan(HEART.X), -np.nan, HEART.X))
    ) == fingerprint(HEART)
    others = [
        ZOO,
        ZOO[::-1],
        ZOO[1:],
        changed(ZOO, metas=ZOO.metas[::-1]),
        changed(ZOO, Y=ZOO.Y[::-1]),
    ]
    assert len(set(map(fingerprint, others))) == len(others)


def test_stored_zeros_do_not_change_a_sparse_fingerprint():
    padded = sparse.csr_matrix(ZOO.X + 1)
    padded.data -= 1
    tables = [
        Table.from_numpy(ZOO.domain, X, ZOO.Y, ZOO.metas)
        for X in (padded, sparse.csc_matrix(ZOO.X))
    ]
    assert fingerprint(tables[0]) == fingerprint(tables[1])


def test_a_selection_of_an_earlier_release_is_kept_with_a_warning_that_lasts(create):
    widget = create("Caution Curve", clicked=("NCC", 4.0))
    send(widget, data=None)
    send(widget, data=HEART)
    send(widget, learners=[])
    assert widget.clicked == ("NCC", 4.0)
    assert "earlier release" in messages(widget.Warning)
    send(widget, data=None)
    send(widget, data=HEART.copy())
    assert widget.clicked == ("NCC", 4.0)
    send(widget, data=ZOO)
    assert widget.clicked is None
