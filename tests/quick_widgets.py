"""Spares the tests work that Orange repeats for every widget, and that none of them looks at."""

from functools import cache
from inspect import getattr_static

from AnyQt.QtCore import QPropertyAnimation
from orangewidget import widget
from orangewidget.utils import messages, messagewidget

_of_class = cache(getattr_static)


def _attribute(instance, name):
    """Orange inspects each of a new widget's many hundred attributes, to find its messages."""
    return (
        getattr_static(instance, name)
        if name in vars(instance)
        else _of_class(type(instance), name)
    )


class _Still(QPropertyAnimation):
    """The status bar's icons would blink at every message, and keep interrupting the job."""

    def start(self, *_):
        pass


messages.getattr_static = _attribute
messagewidget.QPropertyAnimation = _Still
# Each change of a summary in the status bar would parse and draw an SVG file anew.
widget._load_styled_icon = cache(widget._load_styled_icon)
