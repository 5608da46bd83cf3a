"""The picture of doc/reproduction.md."""

from matplotlib.figure import Figure

from .defaults import matched
from .runs import column


def plots(runs, paper, today, path):
    dacc, (ncc, lncc) = "discounted_accuracy", matched(today, "LNCC")
    decided, undecided = (
        column(runs, "TANC", f"precise_accuracy_{k}") for k in ("determinate", "indeterminate")
    )
    panels = [
        ("NCC's d-acc", "paper", "ours", paper[f"ncc_{dacc}"], column(runs, "NCC", dacc)),
        ("TANC's d-acc", "paper", "ours", paper[f"tanc_{dacc}"], column(runs, "TANC", dacc)),
        ("TAN's accuracy", "decided rows", "undecided rows", decided, undecided),
        (
            "Determinacy",
            "TANC*",
            "TANC",
            column(runs, "TANC*", "determinacy"),
            column(runs, "TANC", "determinacy"),
        ),
        (
            "d-acc, the paper's trees",
            "NCC",
            "TANC",
            column(runs, "NCC", dacc),
            column(runs, "TANC", dacc),
        ),
        (
            "u65, today's defaults",
            "NCC",
            "TANC",
            column(today, "NCC", "u65"),
            column(today, "TANC", "u65"),
        ),
        ("d-acc at a like determinacy", "NCC", "LNCC", ncc[dacc], lncc[dacc]),
        (
            "Single accuracy, likewise",
            "NCC",
            "LNCC",
            ncc["single_accuracy"],
            lncc["single_accuracy"],
        ),
    ]
    figure = Figure(figsize=(12, 6.2), layout="constrained")
    axes = figure.subplots(2, 4)
    for axis, (title, x_label, y_label, x, y) in zip(axes.flat, panels, strict=True):
        axis.plot([0, 1], [0, 1], color="0.7", linewidth=1)
        axis.scatter(x, y, s=16, label="ours")
        axis.set(title=title, xlabel=x_label, ylabel=y_label, aspect="equal")
    theirs = {"marker": "+", "s": 22, "linewidths": 0.8, "label": "paper"}
    axes[0, 2].scatter(
        paper["tan_accuracy_determinate"] / 100, paper["tan_accuracy_indeterminate"] / 100, **theirs
    )
    axes[1, 0].scatter(paper[f"ncc_{dacc}"], paper[f"tanc_{dacc}"], **theirs)
    for axis in (axes[0, 2], axes[1, 0]):
        axis.legend()
    figure.savefig(path, dpi=85)
