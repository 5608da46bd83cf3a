"""Reruns the papers with the public API, and writes the tables and plots of two manual pages."""

import argparse
import re
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain, Table
from Orange.preprocess import Discretize, EntropyMDL, Impute
from scipy.stats import chi2

from orangecontrib.credal import (
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    caution_curve,
    evaluate,
    mark_non_mar,
    remove_values,
)
from tests.shared import ROOT

from .datasets import load, paper_sets
from .report import markdown_table

matplotlib.use("Agg")
from matplotlib import pyplot

DOC = ROOT / "doc"
PAGES = DOC / "reproduction.md", DOC / "accuracy.md"
#: Not among the paper's sets.
OTHER_SETS = (
    "anneal",
    "autos",
    "balance.scale",
    "breast.cancer",
    "heart.statlog",
    "soybean",
    "vote",
    "white.clover",
    "letter",
    "segment",
)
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


def named(learners):
    for name, learner in learners.items():
        learner.name = name
    return list(learners.values())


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
    results = evaluate(data, paper_learners())
    ranks = results.rank_test("TANC", "NCC")
    winner = "TANC" if ranks.wins > ranks.losses else "NCC"
    uncorrected = (ranks.wins - ranks.losses) ** 2 / len(data) > chi2.isf(0.05, 1)
    return {
        "scores": results.scores(),
        "rank": "TIE" if ranks.outcome == "tie" else winner,
        "uncorrected": winner if uncorrected else "TIE",
        "features": len(data.domain.attributes),
    }


def todays_defaults(data):
    warnings.simplefilter("ignore")
    learners = {
        "Scorecard": ScorecardLearner(),
        "NCC": NCCLearner(),
        "TANC": TANCLearner(),
        "LNCC": LNCCLearner(),
        "Naive Bayes": NaiveBayesLearner(),
        "TAN": TANLearner(),
        "mdl": TANCLearner(structure="mdl"),
        "chow-liu": TANCLearner(structure="chow-liu"),
    }
    curve = caution_curve(data, [LNCCLearner(), NCCLearner(), TANLearner(structure="naive")]).points
    return {"scores": evaluate(data, named(learners)).scores(), "curve": curve}


def column(runs, learner, score):
    return pd.Series({name: run["scores"].loc[learner, score] for name, run in runs.items()})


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
        results = evaluate(as_in_the_paper(load(folder / f"{name}.arff")), paper_learners()[:2])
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
                evaluate(train, paper_learners()[2::-2], test_data=own[order[n_train:]]).scores()
            )
        ours = (
            (sum(scores) / len(scores))[["determinacy", "discounted_accuracy"]].T.to_numpy().ravel()
        )
        rows.append([name, *(beside(x, 100 * y) for x, y in zip(ours, theirs, strict=True))])
    return markdown_table(
        ["Data set", "TANC decided %", "NCC decided %", "TANC d-acc %", "NCC d-acc %"], rows
    )


def flagged(folder):
    rows = []
    for name in ("vote", "hepatitis", "soybean", "credit.a"):
        data, row = load(folder / f"{name}.arff"), [name]
        for training, test in ((False, False), (True, False), (True, True)):
            pair = [TANCLearner(), TANCLearner(structure="mdl")]
            results = evaluate(mark_non_mar(data, None, training, test), pair, n_jobs=-1)
            row.append(
                " / ".join(f"{results.predictions(i).approximate.mean():.1%}" for i in (0, 1))
            )
        rows.append(row)
    return markdown_table(
        ['Flagged rows, "cautious" / "mdl"', "All MAR", "nonMAR in training", "nonMAR in both"],
        rows,
    )


def defaults(runs):
    learners, scores = (
        ["Scorecard", "NCC", "TANC", "LNCC", "Naive Bayes", "TAN"],
        ["determinacy", "single_accuracy", "discounted_accuracy", "u65", "u80"],
    )
    rows = [
        [learner, *(column(runs, learner, score).mean() for score in scores)]
        for learner in learners
    ]
    by_set = [[name, *run["scores"].loc[learners, "u65"]] for name, run in runs.items()]
    return (
        markdown_table([f"Mean of {len(runs)} sets", *scores], rows)
        + "\n"
        + markdown_table(["u65", *learners], by_set)
    )


def structure_rules(groups):
    rows = []
    for title, runs in groups.items():
        for rule, learner in (("cautious", "TANC"), ("mdl", "mdl"), ("chow-liu", "chow-liu")):
            gain = column(runs, learner, "u65") - column(runs, "NCC", "u65")
            extremes = [f"{gain[name]:+.3f} ({name})" for name in (gain.idxmin(), gain.idxmax())]
            rows.append(
                [
                    f'`"{rule}"`, {len(runs)} {title}',
                    f"{gain.mean():+.4f}",
                    f"{gain.median():+.4f}",
                    *extremes,
                ]
            )
    return markdown_table(["TANC's u65 minus NCC's", "Mean", "Median", "Worst", "Best"], rows)


def matched(runs, learner):
    """NCC's default scores, and another learner's at the setting nearest in determinacy."""
    ncc, other = {}, {}
    for name, run in runs.items():
        own, points = run["scores"].loc["NCC"], run["curve"][run["curve"]["learner"] == learner]
        nearest = points.loc[(points["determinacy"] - own["determinacy"]).abs().idxmin()]
        if abs(nearest["determinacy"] - own["determinacy"]) <= 0.03:
            ncc[name], other[name] = own, nearest
    return pd.DataFrame(ncc).T, pd.DataFrame(other).T


def like_determinacy(runs, learner, title):
    ncc, other = matched(runs, learner)
    rows = []
    for score in ("determinacy", "single_accuracy", "discounted_accuracy", "u65"):
        gain = (other[score] - ncc[score]).astype(float)
        counts = f"{(gain > 0.01).sum()} / {(gain.abs() <= 0.01).sum()} / {(gain < -0.01).sum()}"
        rows.append([score, f"{gain.mean():+.4f}", f"{gain.abs().median():.4f}", counts])
    return markdown_table(
        [
            f"{title} minus NCC, {len(ncc)} sets",
            "Mean",
            "Median size",
            "Above / within / below 0.01",
        ],
        rows,
    )


def abstaining(runs):
    rows = []
    for name in ("heart-c", "iris", "zoo", "glass", "lymph", "vehicle", "audiology"):
        points, row = runs[name]["curve"], [name]
        for learner in ("NCC", "LNCC", "TAN"):
            own = (
                points[points["learner"] == learner]
                .dropna(subset="single_accuracy")
                .sort_values("determinacy")
            )
            at = np.interp(
                [0.5, 0.8], own["determinacy"], own["single_accuracy"], left=np.nan, right=np.nan
            )
            row.append(" / ".join("–" if np.isnan(x) else f"{100 * x:.1f}" for x in at))
        rows.append(row)
    return markdown_table(
        ["% right with 50% / 80% decided", "NCC", "LNCC", "Abstaining naive Bayes"], rows
    )


def plots(runs, paper, today):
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
    figure, axes = pyplot.subplots(2, 4, figsize=(12, 6.2), layout="constrained")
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
    figure.savefig(DOC / "images" / "reproduction.png", dpi=85)


def write(tables):
    """Replace what stands between <!-- name --> and <!-- end -->, keeping the prose around it."""
    pages = {path: path.read_text(encoding="utf-8") for path in PAGES}
    for name, table in tables.items():
        place = re.compile(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)")
        found = [path for path, text in pages.items() if place.search(text)]
        if len(found) != 1:
            raise SystemExit(f"The pages need one place for '{name}'.")
        pages[found[0]] = place.sub(lambda m, t=table: f"{m[1]}\n{t}\n{m[2]}", pages[found[0]])
    for path, text in pages.items():
        path.write_text(text, encoding="utf-8")


def run_all(job, tables):
    return dict(
        zip(tables, Parallel(-1)(delayed(job)(data) for data in tables.values()), strict=True)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the ARFF files")
    parser.add_argument("results", type=Path, nargs="?", help="the paper's results, as CSV")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    folder = arguments.folder
    results = arguments.results or folder.resolve().parents[1] / "reference" / "paper-results.csv"
    tables = {row["name"]: data for row, data in paper_sets(folder, results)}
    if not tables:
        raise SystemExit(f"None of the paper's files is in {folder}.")
    paper = pd.read_csv(results, index_col="name").loc[list(tables)]
    runs, today = run_all(paper_protocol, tables), run_all(todays_defaults, tables)
    others = run_all(todays_defaults, {n: load(folder / f"{n}.arff") for n in OTHER_SETS})
    found = {
        part.__name__: part(runs, paper) for part in (distances, tables_b3_b4, tables_b5_b6, claims)
    }
    found |= {
        "table_1": table_1(folder),
        "table_2": table_2(folder),
        "flagged": flagged(folder),
        "defaults": defaults(today),
        "structure_rules": structure_rules({"paper sets": today, "other sets": others}),
        "lncc": like_determinacy(today, "LNCC", "LNCC"),
        "baseline": like_determinacy(today, "TAN", "Abstaining naive Bayes")
        + "\n"
        + abstaining(today),
    }
    write(found)
    plots(runs, paper, today)
    print(found["distances"], found["structure_rules"], sep="\n")


if __name__ == "__main__":
    main()
