"""Everything that is pickled carries a format number, and checks it when it is loaded."""

from collections.abc import Mapping
from typing import Any


def check_format(state: Mapping[str, Any], latest: int, kind: str = "model") -> None:
    if state.get("format", 1) > latest:
        raise ValueError(f"A later release of Orange3-Credal saved this {kind}. Update the add-on.")
