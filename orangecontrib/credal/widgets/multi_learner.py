"""A widget that tests any number of learners on one table."""

from Orange.base import Learner
from Orange.data import Table
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, MultiInput

from .background import BackgroundWidget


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
