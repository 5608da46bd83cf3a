"""The learners under test, with their settings and how far they have got."""

from collections.abc import Mapping
from html import escape

from AnyQt.QtWidgets import QSizePolicy, QTextBrowser
from Orange.base import Learner

from ..views.scores import settings_text


class LearnerList(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        self.setMinimumSize(230, 5 * self.fontMetrics().height())

    def show_learners(self, learners: Mapping[str, Learner], states: Mapping[str, str]) -> None:
        """Both mappings go by name. A learner that has finished has no state."""
        parts = []
        for name, learner in learners.items():
            state = f" <i>({states[name]})</i>" if name in states else ""
            settings = escape(settings_text(learner) or "No settings")
            parts.append(
                f'<p style="margin: 0 0 5px 0"><b>{escape(name)}</b>{state}<br>{settings}</p>'
            )
        place = self.verticalScrollBar().value()
        self.setHtml("".join(parts))
        self.verticalScrollBar().setValue(place)
