"""The examples in doc/ run as doctests. This checks that the pages hang together."""

import inspect
import re
from collections import Counter

import pytest
from Orange.base import Learner
from Orange.evaluation.testing import Validation

import orangecontrib.credal
from orangecontrib.credal.base.parameters import Parameter
from orangecontrib.credal.deciding.rules.rule import Rule
from tests.shared import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "doc").rglob("*.md"))]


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


#: What Orange, a subclass or a rule's model calls, and users do not.
HOOKS = {"fit_rows", "fit_storage", "incompatibility_reason", "data_to_model_domain", "predict"}
WITHOUT_PUBLIC_METHODS = (Rule, Parameter, Validation)


def public_calls():
    for name in orangecontrib.credal.__all__:
        found = getattr(orangecontrib.credal, name)
        if not inspect.isclass(found):
            yield name, found
        elif name not in ("SetLearner", "CredalLearner", "SetModel"):
            if issubclass(found, (Learner, *WITHOUT_PUBLIC_METHODS)):
                yield name, found
            for own, method in inspect.getmembers(found, inspect.isfunction):
                is_ours = method.__module__.startswith("orangecontrib") and own not in HOOKS
                if is_ours and own[0] != "_" and not issubclass(found, WITHOUT_PUBLIC_METHODS):
                    yield method.__qualname__, method


def test_public_calls_describe_each_parameter():
    undescribed = {
        f"{name}: {parameter}"
        for name, call in public_calls()
        for parameter in inspect.signature(
            call.__init__ if inspect.isclass(call) else call
        ).parameters
        if parameter != "self" and f"`{parameter}`" not in (inspect.getdoc(call) or "")
    }
    assert sorted(undescribed) == []


def test_no_two_classes_share_a_name():
    """A reader who searches for one must not find another."""
    sources = (ROOT / "orangecontrib").rglob("*.py")
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    times = Counter(re.findall(r"^class _?(\w+)", text, re.MULTILINE))
    assert [name for name, n in times.items() if n > 1] == []
