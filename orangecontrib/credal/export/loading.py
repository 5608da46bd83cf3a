"""Reads an exported JSON file back into a model."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import Domain, Table

from ..additive.model import AdditiveModel
from ..additive.wording import reworded
from ..base.model import read
from ..core.additive.lines import from_arrays
from ..data.columns import value_counts
from ..data.notices import collect, notify
from ..deciding.model import DecisionModel
from ..upgrades.exports import additive_state, rule_state
from .description import FORMAT, VERSION, Description, checksum
from .files import FileName
from .plain import from_plain, restored

MOST_BYTES = 100 * 2**20
_CURE = "Export the model again, or ask its sender for the file as it was written."


def load_model(path: FileName) -> AdditiveModel | DecisionModel:
    """Return the model in the JSON file at `path`, which `export` wrote.

    Unlike a pickle, the file cannot run code. The model answers, explains and is audited as a saved
    one is, and has the file's texts in its `wording`. A file that is damaged, edited, over 100 MB
    or of a later release raises a `ValueError`.

    >>> import tempfile
    >>> from orangecontrib.credal import AdditiveLearner, export
    >>> iris = Table("iris")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(AdditiveLearner()(iris), path := Path(folder, "iris.json"))
    ...     load_model(path).predict_set(iris[0]).labels()
    [('Iris-setosa',)]
    """
    name, description = Path(path).name, _parsed(Path(path))
    is_whole = "model" in description or "checksum" in description
    try:
        model = _whole(description) if is_whole else _from_arithmetic(description)
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"'{name}' is damaged: a field is missing or wrong. {_CURE}") from error
    except (RecursionError, ValueError) as error:
        raise ValueError(f"'{name}' cannot be loaded. {error} {_CURE}") from error
    if not is_whole:
        notify(
            f"'{name}' is an older export, with no counts of training rows. So they are shown as "
            "0, every blank may hide any value, and a batch cannot be checked for a shift. "
            "Export the model again to have those."
        )
    return model


def _parsed(path: Path) -> Description:
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ValueError(
            f"'{path.name}' is larger than the {MOST_BYTES >> 20} MB that a model may have. "
            "Check that it is the right file, or limit the model's features."
        )
    try:
        description = json.loads(content)
    except (RecursionError, ValueError) as error:
        raise ValueError(
            f"'{path.name}' is not JSON, or is damaged or cut short. Export the model as .json "
            "again. A file from Save Model is opened with Load Model."
        ) from error
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise ValueError(f"'{path.name}' is not a model. Choose a file that Export Model wrote.")
    version = description.get("version", "")
    if type(version) not in (int, float) or not version >= 1:
        raise ValueError(f"'{path.name}' is damaged: it has no version. {_CURE}")
    if version > VERSION:
        raise ValueError(
            f"A later release of Orange3-Credal wrote '{path.name}'. Update the add-on."
        )
    return description


def _whole(description: Description) -> Any:
    if checksum(description) != description["checksum"]:
        raise ValueError("It was changed or damaged after it was exported.")
    model = _tried(from_plain(description["model"]))
    base = model.base if isinstance(model, DecisionModel) else model
    base.wording = reworded({}, description.get("wording", {}))
    return model


def _from_arithmetic(description: Description) -> Any:
    model = restored(AdditiveModel, additive_state(description))
    if description["rule"] is not None:
        model = restored(DecisionModel, rule_state(description, model))
    return _tried(model)


def _tried(model: Any) -> Any:
    """A file may come from anyone, so numbers that do not fit must fail now, and not in use."""
    base = model.base if isinstance(model, DecisionModel) else model
    saved = AdditiveModel.__getstate__(base)
    n_values = value_counts([base.domain.attributes[j] for j in saved["columns"]])
    for line in from_arrays(saved["lines"]):
        shape = *(axis.size for axis in line.axes), len(saved["classes"])
        is_sound = all(x.shape == shape and np.isfinite(x).all() for x in line[1:])
        for axis in line.axes:
            are_rising = np.isfinite(axis.knots).all() and (np.diff(axis.knots) >= 0).all()
            is_sound &= bool(are_rising and axis.n_values == n_values[axis.feature])
        if not is_sound or (line.variances < -1e-9).any():
            raise ValueError("Its points do not fit its features.")
    features = model.original_domain.attributes
    with collect(), np.errstate(all="ignore"):
        blank = read(model, Table.from_numpy(Domain(features), np.full((1, len(features)), np.nan)))
        probabilities = blank.guesses.probabilities
    if not (np.isclose(probabilities.sum(), 1) and (probabilities >= 0).all()):
        raise ValueError("Its numbers give no probabilities.")
    return model
