"""Markdown for the manual."""

import math


def cell(value):
    if isinstance(value, float):
        return "–" if math.isnan(value) else f"{value:.3f}"
    return str(value)


def markdown_table(header, rows):
    first, *others = ("| " + " | ".join(map(cell, line)) + " |\n" for line in [header, *rows])
    return "".join([first, "|---|" + "--:|" * (len(header) - 1) + "\n", *others])
