"""The calculator gives the library's answers in Chromium, and a card prints on one page."""

import re

import numpy as np
import pytest
from Orange.data import Domain, StringVariable, Table

from orangecontrib.credal import export
from orangecontrib.credal.data import notices
from orangecontrib.credal.data.matching.one_sided import measured
from orangecontrib.credal.data.words import estimated

from . import browser as chromium
from .cases import RULES, model_of, rows_of
from .running import expected, sets_of, spans, unfamiliar
from .scores import REASONS, SCRIPT, TEXTS, TOWN, cases_of, edge_rows, library_columns, score_of

#: Fills the fields in by their labels, as a person does, and reads the page after each case.
FILL_IN = """(cases) => cases.map((texts) => {
  for (const label of document.querySelectorAll("label")) {
    const field = label.control, text = texts[label.querySelector("b").textContent] ?? "";
    const option = (name) => [...field.options].find((x) => x.textContent === name);
    const other = () => option("(not listed)") || option("(any other value)");
    field.value = field.options ? (option(text) || other()).value : text;
  }
  document.querySelector("label").control.dispatchEvent(new Event("input", {bubbles: true}));
  const all = (selector) => [...document.querySelectorAll(selector)].map((x) => x.textContent);
  const lists = [...document.querySelectorAll("#reasons h2")].map(
    (x) => [x.textContent, [...x.nextElementSibling.children].map((item) => item.textContent)]);
  return {
    answer: all("#answer")[0], risk: all("#risk")[0], total: all("#total")[0],
    problems: all("#problems li"), probabilities: all("#probabilities li"),
    notes: all(".field > small"), reasons: Object.fromEntries(lists),
  };
})"""
CONTENTS = """() => [
  [...document.querySelectorAll("input, select")].map((field) => field.value).join(""),
  ["answer", "risk", "total", "reasons"].map((id) => window[id].textContent).join(""),
]"""


@pytest.fixture(scope="module")
def browser():
    with chromium.started() as browser:
        browser.as_phone()
        yield browser


@pytest.fixture
def calculator(browser, tmp_path):
    def open_calculator(model, **texts):
        export(model, path := tmp_path / "calculator.html", page="calculator", **texts)
        browser.open(path)
        return path

    return open_calculator


def filled_in(browser, rows, labels=None):
    cases = [
        {(labels or {}).get(name, name): str(x) for name, x in case.items() if x is not None}
        for case in cases_of(rows)
    ]
    return browser.run(FILL_IN, cases)


def assert_answers(pages, model, rows, step=1):
    """A page is of every `step`-th row. Return those not of an empty form, and their rows."""
    is_filled = np.array([page["answer"] != "" for page in pages])
    assert is_filled.mean() > 0.9
    pages, places = [page for page in pages if page["answer"]], step * np.flatnonzero(is_filled)
    answers, ends = expected(model, rows)[0], spans(model, rows)[1]
    is_decided, is_unfamiliar = sets_of(model, rows).determinate, unfamiliar(model, rows)
    for k, page in zip(places, pages, strict=True):
        assert page["answer"] == f"{'Answer' if is_decided[k] else 'Undecided'}: {answers[k]}"
        assert bool(page["problems"]) == is_unfamiliar[k], page
        shown = [re.fullmatch("Risk of '(.*)': (.*)", page["risk"]).groups()]
        for name, text in shown + [line.rsplit(": ", 1) for line in page["probabilities"]]:
            assert text == " to ".join(dict.fromkeys(map(estimated, ends[name][k])))
    return pages, rows[places]


def test_the_pages(browser, calculator, tmp_path):
    """One test, so that Chromium starts once however many workers run the tests."""
    curves_under_every_rule(browser, calculator)
    whole_points(browser, calculator)
    typed_numbers(browser, calculator)
    nothing_is_loaded_run_or_kept(browser, calculator, tmp_path)
    cards_have_one_page(browser, tmp_path)


def curves_under_every_rule(browser, calculator):
    cases = [*(("odd", kind) for kind in RULES), ("heart", "cut-offs"), ("heart", "alone")]
    for name, kind in (*cases, ("towns", "utility"), ("iris", "new")):
        calculator(model := model_of(name, kind))
        rows = rows_of(name)
        pages, rows = assert_answers(filled_in(browser, rows[::3]), model, rows, step=3)
        if kind == "alone":
            assert_main_factors(pages[:15], model, rows[:15])


def assert_main_factors(pages, model, rows):
    with notices.collect():
        why = model.explain_all(rows, details=True)
    sides = ("best_guess", "factors_for"), ("runner_up", "factors_against")
    for page, (_, row) in zip(pages, why.iterrows(), strict=True):
        for name, factors in ((row[a], row[b]) for a, b in sides):
            shown = page["reasons"].get(f"Main reasons for '{name}'", [])
            columns = [re.sub("( is blank|: [^:]*)$", "", text) for text in shown]
            pattern = "; ".join(f"{re.escape(column)} [^;]*" for column in columns)
            assert re.fullmatch(pattern, factors), (shown, factors)


def whole_points(browser, calculator):
    for name, texts in (("lender", TEXTS), ("clinic", {}), ("houses", {}), ("prepared", {})):
        calculator(model := score_of(name), **texts)
        pages = filled_in(browser, rows := edge_rows(name)[::2], texts.get("labels"))
        pages, rows = assert_answers(pages, model, rows)
        columns = library_columns(model, rows, **(texts and REASONS)).to_numpy()
        for page, (_, lowest, highest, *reasons) in zip(pages, columns, strict=True):
            assert page["total"] == f"Total: {lowest}" + f" to {highest}" * (lowest < highest)
            assert [x for texts in page["reasons"].values() for x in texts] == [
                *filter(None, reasons)
            ]


def typed_numbers(browser, calculator):
    """Each is read as the library reads a column that holds nothing else."""
    texts = "1,4|1.4| 1 234,5|1.234,5|1,234.5|1'234|1,960|1.960|0,960|1,234,567|1.234.5|1,2,3|,5|5,"
    texts += (
        "|−3|+3|1e3|1,5e2|1_0|0x10|Infinity|12 kg|TRUE|>20|> 2,5|≤0,3|=<1|＞7|<>1|>|>1,960|>true"
    )
    calculator(model := score_of("lender"))
    cells = browser.run("(texts) => texts.map((x) => readNumber(x, 1))", texts := texts.split("|"))
    for text, cell in zip(texts, cells, strict=True):
        numbers, ranges, _ = measured([text], model.domain["age"])
        assert (cell["state"] == 0) == bool(numbers or ranges), text
        if numbers or ranges:
            sides = {
                0: [cell["number"]] * 2,
                1: [cell["number"], np.inf],
                -1: [-np.inf, cell["number"]],
            }
            ends = ranges.get(text) or [numbers[text]] * 2
            assert sides[np.sign(cell["sign"])] == pytest.approx(ends, rel=1e-6), text
    domain = Domain([], metas=[*map(StringVariable, ("age", "income", "score", "home", "noise"))])
    cells = [[age, "1.234,5", "600", "own", "0,5"] for age in ("40,5", ">20", "<20", "1,960")]
    rows = Table.from_numpy(domain, np.empty((4, 0)), metas=np.array(cells, dtype=object))
    pages, _ = assert_answers(filled_in(browser, rows), model, rows)
    assert pages[3]["notes"][0] == "This is not a number. Type 1960 or 1.96."
    assert pages[0]["notes"][1].endswith("Read as 1234.5.")


def nothing_is_loaded_run_or_kept(browser, calculator, tmp_path):
    texts = {"title": SCRIPT, "units": {SCRIPT: "<img src=x.png>"}, "reasons": {TOWN: "<b>far</b>"}}
    path = calculator(score_of("houses"), **texts)
    assert browser.run(CONTENTS) == ["", ""]
    browser.run("() => document.querySelector('input').focus()")
    browser.call("Input.insertText", text="250000")
    assert all(browser.run(CONTENTS)), "typing gives an answer"
    assert [x["request"]["url"] for x in browser.told("Network.requestWillBeSent")] == [
        path.as_uri()
    ]
    assert not browser.told("Runtime.exceptionThrown") + browser.told("Log.entryAdded")
    assert browser.run("() => [document.title, document.images.length]") == [SCRIPT, 0]
    assert browser.run("() => document.documentElement.scrollWidth") == 360
    # The policy stops even a picture that lies in the page's own folder.
    fetch_picture = """() => new Promise((tell) => {
      document.addEventListener("securitypolicyviolation", (x) => tell(x.effectiveDirective));
      Object.assign(new Image(), {src: "x.png", onerror: () => setTimeout(tell, 5000)});
    })"""
    assert browser.run(fetch_picture) == "img-src"
    (other := tmp_path / "other.html").write_text("Another page")
    browser.open(other)
    history = browser.call("Page.getNavigationHistory")
    browser.load("Page.navigateToHistoryEntry", entryId=history["entries"][-2]["id"])
    assert browser.run("() => document.title") == SCRIPT
    assert browser.run(CONTENTS) == ["", ""]
    browser.run(FILL_IN, [{TOWN: "a, b"}])
    browser.run("() => document.getElementById('clear').click()")
    assert browser.run(CONTENTS) == ["", ""]


def cards_have_one_page(browser, tmp_path):
    for name, n_features in (("clinic", 5), ("ten numbers", 10)):
        model = score_of(name)
        used = [x.name for x in model.domain.attributes if x.name not in model.base.unused_features]
        assert len(used) == n_features
        texts = {
            "title": "A score for the first decision on a case",
            "version": "1.0",
            "intended_use": "For adults who are seen for the first time. " * 4,
            "outcome": "The event within twelve months, as the register has it. " * 2,
            "units": dict.fromkeys(used, "months"),
            "reasons": dict.fromkeys(used, "Too high for a case like this"),
        }
        export(model, path := tmp_path / f"{name}.html", **texts)
        browser.open(path)
        for paper in chromium.PAPERS:
            assert chromium.count_pages(browser.printed(paper)) == 1, (name, paper)
    export(model_of("odd", "miss"), path)
    browser.open(path)
    assert chromium.count_pages(browser.printed("A4")) > 1, "pages are counted"
