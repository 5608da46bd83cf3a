"""The tables of doc/reproduction.md: the TANC paper's experiments, beside its figures."""

import warnings

import numpy as np
import pandas as pd
from Orange.data import Domain, Table
from Orange.preprocess import Discretize, EntropyMDL, Impute
from scipy.stats import chi2

from orangecontrib.credal import NCCEDMLearner, NCCLearner, TANCLearner, evaluate, remove_values
from tests.markdown import markdown_table
from tests.shared import load

from .runs import column, named

#: The paper's Table 1: the percentage of rows on which NCC and NCC-EDM differ.
TABLE_1 = {"audiology": 22.6, "soybean": 1.2, "autos": 1.0} | dict.fromkeys([
    "anneal", "balance.scale", "breast.cancer", "breast.w", "credit.a", "credit.g", "grub.damage",
    "heart.h", "heart.statlog", "hepatitis", "iris", "labor", "letter", "lymph", "pasture",
    "segment", "squash.stored", "squash.unstored", "white.clover", "zoo",
], 0.0)  # fmt: skip
#: The paper's Table 2: rows, gaps, then determinacy and discounted accuracy of TANC and NCC.
TABLE_2 = {
    "breast.w": (350, 8, 0.974, 0.994, 0.961, 0.968),
    "credit.a": (345, 54, 0.849, 0.901, 0.852, 0.849),
    "soybean": (290, 128, 0.0, 0.0, 0.139, 0.157),
    "vote": (53, 16, 0.336, 0.829, 0.663, 0.665),
}
TANC_COLUMNS = {
    "determinacy": "tanc_determinacy",
    "single_accuracy": "tanc_single_accuracy",
    "set_accuracy": "tanc_set_accuracy",
    "indeterminate_size": "tanc_indeterminate_size",
    "precise_accuracy_determinate": "tan_accuracy_determinate",
    "precise_accuracy_indeterminate": "tan_accuracy_indeterminate",
}


def as_in_the_paper(data):
    """Gaps filled, and cuts fitted on all rows. The second leaks the labels."""
    cut = Discretize(EntropyMDL())(Impute()(data))
    return Table.from_numpy(
        Domain([v.copy(None) for v in cut.domain.attributes], cut.domain.class_var), cut.X, cut.Y
    )


def paper_learners():
    kept = {"keep_empty_classes": True}
    return named(
        {
            "NCC": NCCLearner(**kept),
            "EDM": NCCEDMLearner(**kept),
            "TANC": TANCLearner(structure="mdl", **kept),
            "TANC*": TANCLearner(structure="mdl", prior="local", **kept),
        }
    )


def paper_protocol(data):
    warnings.simplefilter("ignore")
    data = as_in_the_paper(data)
    results = evaluate(data, paper_learners(), group=False)
    ranks = results.rank_test("TANC", "NCC")
    winner = "TANC" if ranks.wins > ranks.losses else "NCC"
    uncorrected = (ranks.wins - ranks.losses) ** 2 / len(data) > chi2.isf(0.05, 1)
    return {
        "scores": results.scores(),
        "rank": "TIE" if ranks.outcome == "tie" else winner,
        "uncorrected": winner if uncorrected else "TIE",
        "features": len(data.domain.attributes),
    }


def beside(ours, theirs, decimals=1, scale=100):
    texts = ["–" if np.isnan(x) else f"{x:.{decimals}f}" for x in (ours * scale, theirs)]
    return "{} ({})".format(*texts)


def distances(runs, paper):
    rows = []
    for learner in ("NCC", "TANC"):
        gaps = (
            column(runs, learner, "discounted_accuracy")
            - paper[f"{learner.lower()}_discounted_accuracy"]
        )
        worst = ", ".join(f"{name} {gaps[name]:+.2f}" for name in gaps.abs().nlargest(5).index)
        rows.append(
            [learner, gaps.abs().median(), f"{(gaps.abs() <= 0.03).sum()} of {len(gaps)}", worst]
        )
    return markdown_table(
        ["Discounted accuracy", "Median distance", "Within 0.03", "Furthest (ours − paper)"], rows
    )


def table_1(folder):
    rows, quiet = [], 0
    for name, theirs in TABLE_1.items():
        data = as_in_the_paper(load(folder / f"{name}.arff"))
        results = evaluate(data, paper_learners()[:2], group=False)
        share = (results.predictions(0).mask != results.predictions(1).mask).any(axis=1).mean()
        if share or theirs:
            rows.append([name, beside(share, theirs)])
        else:
            quiet += 1
    rows.append([f"The other {quiet} sets", beside(0, 0)])
    return markdown_table(["Data set", "Rows whose sets differ, %"], rows)


def tables_b3_b4(runs, paper):
    rows = [
        [name, f"{run['features']} ({paper.loc[name, 'features']})"]
        + [
            beside(
                run["scores"].loc["TANC", ours],
                paper.loc[name, theirs],
                1,
                1 if "size" in ours else 100,
            )
            for ours, theirs in TANC_COLUMNS.items()
        ]
        for name, run in runs.items()
    ]
    header = [
        "Data set",
        "Features",
        "Decided %",
        "Single acc. %",
        "Set acc. %",
        "Set size",
        "TAN, decided %",
        "TAN, undecided %",
    ]
    return markdown_table(header, rows)


def tables_b5_b6(runs, paper):
    rows = []
    for name, run in runs.items():
        ours, theirs = run["scores"], paper.loc[name]
        rows.append(
            [
                name,
                beside(ours.loc["NCC", "determinacy"], theirs["ncc_determinacy"]),
                beside(
                    ours.loc["NCC", "discounted_accuracy"], theirs["ncc_discounted_accuracy"], 2, 1
                ),
                beside(
                    ours.loc["TANC", "discounted_accuracy"],
                    theirs["tanc_discounted_accuracy"],
                    2,
                    1,
                ),
                f"{run['rank']} ({theirs['rank_test']})",
            ]
        )
    return markdown_table(
        ["Data set", "NCC decided %", "NCC d-acc", "TANC d-acc", "Rank test"], rows
    )


def claims(runs, paper):
    drop = column(runs, "TANC", "precise_accuracy_determinate") - column(
        runs, "TANC", "precise_accuracy_indeterminate"
    )
    their_drop = (paper["tan_accuracy_determinate"] - paper["tan_accuracy_indeterminate"]).mean()
    gains = [
        100 * (column(runs, "TANC", s) - column(runs, "TANC*", s)).mean()
        for s in ("determinacy", "discounted_accuracy")
    ]
    ranks = [pd.Series([run[key] for run in runs.values()]) for key in ("rank", "uncorrected")]
    ranks.append(paper["rank_test"])
    tallies = [" / ".join(str((r == who).sum()) for who in ("TANC", "TIE", "NCC")) for r in ranks]
    rows = [
        [
            "TAN's accuracy on decided minus undecided rows, points",
            f"{100 * drop.mean():.1f}",
            f"{their_drop:.1f}",
        ],
        ["TANC's determinacy minus TANC*'s, points", f"{gains[0]:.1f}", "19, on six sets"],
        ["TANC's discounted accuracy minus TANC*'s, points", f"{gains[1]:.1f}", "positive"],
        ["Rank test: TANC wins / ties / NCC wins", tallies[0], tallies[2]],
        ["The same without Friedman's tie correction", *tallies[1:]],
    ]
    return markdown_table(["Mean over the sets", "Ours", "Paper"], rows)


def table_2(folder):
    rows = []
    for name, (n_rows, n_gaps, *theirs) in TABLE_2.items():
        data, scores = as_in_the_paper(load(folder / f"{name}.arff")), []
        for seed in range(10):
            rng = np.random.default_rng(seed)
            order, n_train = rng.permutation(len(data))[:n_rows], 2 * n_rows // 3
            features = data.domain.attributes[:3] if name == "vote" else data.domain.attributes
            own = data.transform(Domain(features, data.domain.class_var))
            train = own[order[:n_train]]
            most = np.isnan(remove_values(train, share=1, seed=seed).X).sum()
            train = remove_values(train, share=min(1, n_gaps / most), mark=True, seed=seed)
            scores.append(
                evaluate(
                    train, paper_learners()[2::-2], test_data=own[order[n_train:]], group=False
                ).scores()
            )
        ours = (
            (sum(scores) / len(scores))[["determinacy", "discounted_accuracy"]].T.to_numpy().ravel()
        )
        rows.append([name, *(beside(x, 100 * y) for x, y in zip(ours, theirs, strict=True))])
    return markdown_table(
        ["Data set", "TANC decided %", "NCC decided %", "TANC d-acc %", "NCC d-acc %"], rows
    )
