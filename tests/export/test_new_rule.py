"""A rule that is one small class works in every export. test_workbook.py has its workbook."""

import pytest

from orangecontrib.credal import export, load_model

from .by_hand import Card
from .cases import model_of, rows_of
from .running import assert_answers, cells_of, expected, in_sqlite
from .test_card import assert_two_classes


@pytest.mark.parametrize("name", ["heart", "odd"])
def test_it_is_exported_and_read_back(tmp_path, name):
    model, rows = model_of(name, "new"), rows_of(name)[::2]
    assert expected(model, rows)[0] != expected(model.base, rows)[0]
    sql, card, json = (tmp_path / f"model.{extension}" for extension in ("sql", "html", "json"))
    for path in (sql, card, json):
        export(model, path)
    assert_answers(in_sqlite(sql.read_bytes().decode(), cells_of(rows)), model, rows)
    loaded = load_model(json)
    assert (loaded.rule, expected(loaded, rows)[0]) == (model.rule, expected(model, rows)[0])
    if name == "heart":
        assert_two_classes(Card(card.read_text(encoding="utf-8")), model, rows)
    else:
        assert "each class whose Most reaches 0.15" in card.read_text(encoding="utf-8")
