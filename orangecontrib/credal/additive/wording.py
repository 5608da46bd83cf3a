"""The user's own texts for a model that is handed over. No answer depends on them.

A wording is a plain dict with the names of `export`'s arguments, and holds no empty text.
"""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

from ..data.words import quoted

Wording: TypeAlias = dict[str, Any]
OF_MODEL = "title", "version", "intended_use", "outcome", "risk_of"
BY_FEATURE = "labels", "units", "reasons"
LONGEST_TEXT = 2000


def reworded(wording: Mapping[str, Any], changes: Mapping[str, Any]) -> Wording:
    """Return the wording with the `changes`, in which None keeps a text and "" removes it."""
    texts: Wording = {}
    for key in OF_MODEL:
        change = changes.get(key)
        texts[key] = _text(key, wording.get(key, "") if change is None else change)
    for key in BY_FEATURE:
        by_feature = _by_feature(key, wording.get(key)) | _by_feature(key, changes.get(key))
        texts[key] = {name: text for name, text in by_feature.items() if text}
    return {key: text for key, text in texts.items() if text}


def check_names(
    changes: Mapping[str, Any], columns: Collection[str], classes: Sequence[str]
) -> None:
    """A misspelt name would lose its text with no word."""
    for key in BY_FEATURE:
        if unknown := [name for name in _by_feature(key, changes.get(key)) if name not in columns]:
            raise ValueError(
                f"{key} names {quoted(unknown)}, which is not a column of the training data. "
                f"Correct or remove it. The columns are {quoted(columns, 20)}."
            )
    if (risk_of := changes.get("risk_of")) not in (None, "") and str(risk_of) not in classes:
        raise ValueError(
            f"The model has no class '{risk_of}' to give the risk of. "
            f"Choose one of {quoted(classes)}."
        )


def text_for(wording: Wording, key: str, names: Sequence[str]) -> str:
    """Return a feature's label, unit or reason, or "". `names` are all that the feature goes by."""
    texts = wording.get(key, {})
    return next((texts[name] for name in names if name in texts), "")


def label_for(wording: Wording, names: Sequence[str]) -> str:
    return text_for(wording, "labels", names) or names[0]


def reason_for(wording: Wording, names: Sequence[str]) -> str:
    return text_for(wording, "reasons", names) or label_for(wording, names)


def _by_feature(key: str, texts: Any) -> dict[str, str]:
    if not isinstance(texts, Mapping | None):
        raise ValueError(
            f"{key} must be a mapping from a feature to a text, like {{'age': '…'}}, not {texts!r}."
        )
    given = {name: text for name, text in (texts or {}).items() if text is not None}
    return {str(name): _text(f"'{name}' in {key}", text) for name, text in given.items()}


def _text(argument: str, text: Any) -> str:
    """A text is one paragraph, but a class's name stays as it is."""
    if not isinstance(text, str | Real):
        raise ValueError(f"{argument} must be a text, not {text!r}.")
    if argument == "risk_of":
        return str(text)
    if len(tidy := " ".join(str(text).split())) > LONGEST_TEXT:
        raise ValueError(
            f"The text that starts '{tidy[:20]}' has over {LONGEST_TEXT:,} characters. Shorten it."
        )
    return tidy
