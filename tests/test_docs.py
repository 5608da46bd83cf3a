"""The examples in doc/ run as doctests. This checks that the pages hang together."""

import re

import pytest

import orangecontrib.credal
from tests.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), anchor


def test_every_public_function_and_learner_is_in_the_scripting_page():
    text = (ROOT / "doc" / "scripting.md").read_text(encoding="utf-8")
    names = [n for n in orangecontrib.credal.__all__ if n[0].islower() or n.endswith("Learner")]
    assert [name for name in names if name not in text] == []
