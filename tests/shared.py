"""The optional folder of public data sets and reference answers beside the checkout."""

import json
from pathlib import Path

import pytest
from Orange.data import Domain, Table

import orangecontrib.credal  # noqa: F401  (registers the ARFF reader)

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
UCI = SHARED / "data" / "uci"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not there")


def reference(name):
    return json.loads((SHARED / "reference" / name).read_text())


def load(path, target="", ignore=()):
    """Read an ARFF file with the given target, by default the one that the reader picks."""
    data = Table(str(path))
    class_var = data.domain[target] if target else data.domain.class_var
    features = [v for v in data.domain.variables if v is not class_var and v.name not in ignore]
    return data.transform(Domain(features, class_var))


def uci(name):
    return load(UCI / f"{name}.arff")
