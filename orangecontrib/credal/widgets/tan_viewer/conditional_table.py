"""The columns of one feature's table in a TAN or TANC model."""

from ...counting.models import TreeAugmentedModel
from ...data.words import amount
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column


def conditional_columns(model: TreeAugmentedModel, feature: str) -> tuple[list[ViewColumn], int]:
    frame = model.structure.conditional_table(feature).reset_index()
    class_var = model.domain.class_var
    colours = dict(zip(class_var.values, painting.class_colours(class_var), strict=True))
    classes, lower, upper = (frame[name].to_numpy() for name in ("class", "lower", "upper"))

    def ranges(row: int) -> str:
        return painting.probability_range(lower[row], upper[row])

    columns = [text_column(class_var.name, classes)]
    if feature in model.structure:
        columns.append(text_column(model.structure[feature], list(frame["parent_value"])))
    columns += [
        text_column(feature, list(frame["value"])),
        number_column("Rows", frame["count"], amount, help="Training rows with these values."),
        number_column("Of", frame["total"], amount, help="Training rows in this group."),
        ViewColumn("Probability", ranges, lambda: lower, is_number=True),
        ViewColumn(
            "Lowest to highest",
            ranges,
            lambda: upper - lower,
            "Solid up to the lowest probability, pale up to the highest. Sorts by the doubt.",
            paint=lambda painter, rect, row: painting.draw_interval(
                painter, rect.adjusted(0, 2, 0, -2), lower[row], upper[row], colours[classes[row]]
            ),
        ),
    ]
    return columns, len(frame)
