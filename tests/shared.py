"""The optional folder of public data sets and reference answers beside the checkout."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is not there")


def reference(name):
    return json.loads((SHARED / "reference" / name).read_text())
