"""A widget that tests any number of learners on one table."""

from Orange.base import Learner
from Orange.data import Table
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, MultiInput

from .background import BackgroundWidget, show_messages


class MultiLearnerWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    class Inputs:
        data = Input("Data", Table, default=True)
        learners = MultiInput("Learner", Learner, filter_none=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learners: list[Learner] = []

    def data_changed(self) -> None:
        """Forget what was computed for the table before."""

    def show_total_failure(self, errors: dict[str, str]) -> None:
        """With no learner left, their failures are an error and no longer warnings."""
        self.Warning.notices.clear()
        show_messages(self.Error.failed, [f"{name} failed: {why}" for name, why in errors.items()])

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.data_changed()

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner) -> None:
        self.learners[index] = learner

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner) -> None:
        self.learners.insert(index, learner)

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]
