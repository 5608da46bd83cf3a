"""Size limits, checked before anything large is allocated."""

MAX_CLASSES = 500
MAX_FEATURES = 20_000
#: Learning a structure weighs every pair of features.
MAX_LINKED_FEATURES = 5_000
#: A feature with more values than this gets no arc from a structure rule.
MAX_LINKED_VALUES = 250
MAX_COUNT_CELLS = 10_000_000
MAX_POINT_CELLS = 5_000_000
MAX_WHOLE_FEATURES = 100


def check_size(n_classes: int, n_features: int) -> None:
    """Refuse a problem with too many classes or features."""
    if n_classes > MAX_CLASSES:
        raise ValueError(
            f"The target has {n_classes:,} classes, and the limit is {MAX_CLASSES:,}. "
            "Merge rare classes, or check that the target is not an identifier."
        )
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"The data has {n_features:,} features, and the limit is {MAX_FEATURES:,}. "
            "Keep the most informative ones, for instance with Rank."
        )


def check_count_cells(n_cells: int) -> None:
    """Refuse count tables that would not fit in an ordinary computer's memory."""
    if n_cells > MAX_COUNT_CELLS:
        raise ValueError(
            f"The count tables would have {n_cells:,} cells, and the limit is "
            f"{MAX_COUNT_CELLS:,}. Remove identifier-like columns, or merge rare values or classes."
        )


def check_linked_features(n_features: int) -> None:
    """Refuse to weigh the arcs between too many features."""
    if n_features > MAX_LINKED_FEATURES:
        raise ValueError(
            f"A structure can be learned for at most {MAX_LINKED_FEATURES:,} features, and the "
            f"data has {n_features:,}. Keep fewer features, give the structure, or use NCC."
        )


def check_point_cells(n_cells: int) -> None:
    """Refuse an additive model whose fit would not fit in an ordinary computer's memory."""
    if n_cells > MAX_POINT_CELLS:
        raise ValueError(
            f"The model would have {n_cells:,} points, and the limit is {MAX_POINT_CELLS:,}. "
            "Remove identifier-like columns, or merge rare values or classes."
        )
