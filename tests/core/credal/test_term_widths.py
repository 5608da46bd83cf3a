from functools import partial

import numpy as np
import pytest

from tests.core.problems import lncc, ncc, queries, random_problem, tanc

FAMILIES = {
    "NCC": (ncc, {}),
    "NCC-EDM": (partial(ncc, extremes_only=True), {}),
    "TANC": (tanc, {"shape": "forest"}),
    "TANC*": (partial(tanc, local=True), {"shape": "forest"}),
    "LNCC": (lncc, {}),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_batch_gives_each_row_the_widths_of_its_own_evidence(name):
    build, options = FAMILIES[name]
    for seed in range(12):
        problem = random_problem(seed, **options)
        classifier, codes = build(problem), queries(problem)
        a = np.arange(len(codes)) % classifier.n_classes
        b = (a + 1) % classifier.n_classes
        alone = [classifier.evidence(*question) for question in zip(codes, a, b, strict=True)]
        expected = np.array([own.upper - own.lower for own in alone])
        assert classifier.term_widths(codes, a, b) == pytest.approx(expected, abs=1e-9)
