import pandas as pd


def as_a_user_has(table):
    """The table's cells as words and numbers, in another order, written without the package."""
    columns = {}
    for variable in reversed(table.domain.variables):
        cells = table.get_column(variable)
        names = dict(enumerate(variable.values)) if variable.is_discrete else None
        columns[variable.name] = pd.Series(cells).map(names) if names else cells
    return pd.DataFrame(columns)
