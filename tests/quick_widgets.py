"""Remembers two look-ups that Orange repeats for every widget. Their results stay the same."""

from functools import cache
from inspect import getattr_static

from orangewidget import widget
from orangewidget.utils import messages

_of_class = cache(getattr_static)


def _attribute(instance, name):
    """Orange inspects each of a new widget's many hundred attributes, to find its messages."""
    return (
        getattr_static(instance, name)
        if name in vars(instance)
        else _of_class(type(instance), name)
    )


messages.getattr_static = _attribute
# Each change of a summary in the status bar would parse and draw an SVG file anew.
widget._load_styled_icon = cache(widget._load_styled_icon)
