"""The figures of doc/additive.md: accuracy, the interval's coverage, and selective gaps."""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    Utility,
    evaluate,
    mark_non_mar,
)
from tests.additive.tables import additive_truth, coverage, drawn, n_breaks, numbers
from tests.markdown import markdown_table

from .additive_peers import (
    PEERS,
    answered_by,
    boosting_machine,
    cases,
    out_of_fold,
    suits_boosting_machine,
    u65,
    under_utility,
)
from .scorecard import with_selective_gaps

OURS = {
    "Additive": AdditiveLearner,
    "Ten features": partial(AdditiveLearner, max_features=10, max_pairs=0),
}


def measured(case, name, cache):
    kept = cache and cache / f"{name}-{case.name}.pkl"
    answer = boosting_machine if name == "EBM" else answered_by((OURS | PEERS)[name]())
    probabilities, sets, seconds = out_of_fold(case.data, answer, kept)
    return {
        "u65": u65(case.data, under_utility(case.data, probabilities, sets)),
        "own sets": u65(case.data, sets) if sets.any() else np.nan,
        "seconds": seconds,
    }


def means(tables, scores):
    """Return a table of mean scores, which are tables × learners, by part of each collection."""
    rows = []
    for collection in dict.fromkeys(case.collection for case in tables):
        for part, wanted in (
            ("all", (False, True)),
            ("tuned on", (False,)),
            ("set aside", (True,)),
        ):
            names = [c.name for c in tables if c.collection == collection and c.is_aside in wanted]
            figures = (f"{mean:.4f}" for mean in scores.loc[names].mean())
            rows.append([f"{collection}, {part} ({len(names)})", *figures])
    return markdown_table(["Mean u65", *scores.columns], rows)


def accuracy(tables, cache):
    found = {
        x: pd.DataFrame({c.name: measured(c, x, cache) for c in tables}).T for x in OURS | PEERS
    }
    scores = pd.DataFrame({name: frame["u65"] for name, frame in found.items()})
    return means(tables, scores.assign(**{"Additive, no rule": found["Additive"]["own sets"]}))


def nested(tables, cache):
    """The calibration is fitted on inner folds of the training rows, as `DecisionLearner` does."""

    def score(case, name):
        kept = cache and cache / f"nested-{name}-{case.name}.pkl"
        answer = answered_by(DecisionLearner((OURS | PEERS)[name](), Utility(0.65), folds=3))
        return u65(case.data, out_of_fold(case.data, answer, kept)[1])

    tables = [case for case in tables if case.collection == "R"]
    names = ("Additive", "Scorecard", "Forest", "XGBoost")
    return means(tables, pd.DataFrame({x: {c.name: score(c, x) for c in tables} for x in names}))


def boosting(tables, cache):
    rows = []
    for case in filter(suits_boosting_machine, tables):
        both = [measured(case, name, cache) for name in ("Additive", "EBM")]
        rows.append([case.name, *(own[key] for key in ("u65", "seconds") for own in both)])
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    return markdown_table(["", "u65", "EBM's u65", "Seconds", "EBM's seconds"], rows)


def interval(_tables, _cache):
    rows = [
        [
            f"{n_classes} classes, {n_features} features, correlation {link}",
            *(
                f"{coverage(AdditiveLearner(), n, n_classes, n_tables, link, n_features):.1%}"
                for n in (100, 500, 3000)
            ),
        ]
        for n_classes, n_features, n_tables in ((2, 6, 30), (5, 6, 30), (2, 150, 5))
        for link in (0, 0.6)
    ]
    return markdown_table(["The 95% interval holds", "100 rows", "500", "3,000"], rows)


def false_finds(_tables, _cache):
    rng, learner, rows = np.random.default_rng(100), AdditiveLearner(), []
    for name, make in {
        "Noise, 300 × 10": lambda: drawn(rng.normal(size=(300, 10)), 0.5, rng),
        "Additive, 1,000 × 6": lambda: additive_truth(rng, 1000, 2, 0.3)[0],
    }.items():
        models = [learner(make()) for _ in range(100)]
        new = numbers(rng.normal(size=(1000, len(models[0].domain.attributes))))
        decided = np.array([model.predict_set(new).determinate.mean() for model in models])
        finds = [sum(bool(f(model)) for model in models) for f in (lambda m: m.pairs, n_breaks)]
        rows.append([name, *map(str, finds), str((decided > 1 / 3).sum()), f"{decided.mean():.1%}"])
    header = ["Of 100 tables", "A pair", "A jump or special value", "Decide a third", "Decided"]
    return markdown_table(header, rows)


def gap_scores(data, step):
    """Yield each case and its scores, with gaps in every `step`-th feature."""
    order, features = (
        np.random.default_rng(0).permutation(len(data)),
        data.domain.attributes[::step],
    )
    train, test = with_selective_gaps(data[order[::2]], data[order[1::2]], features)
    for learner in (AdditiveLearner(), ScorecardLearner(), NCCLearner()):
        for suffix, rows in (("", train), (", marked", mark_non_mar(train, features))):
            results = evaluate(rows, [learner], test_data=test)
            scores, shares = results.scores().iloc[0], results.outcome_shares().iloc[0]
            yield (
                learner.name + suffix,
                [scores["u65"], scores["determinacy"], shares["decided_wrong"]],
            )


def gaps(tables, _cache):
    aside, columns = [c.data for c in tables if c.collection == "UCI" and c.is_aside], {}
    for step, title in ((5, "Gaps in every fifth feature"), (1, "In every feature")):
        each = [dict(gap_scores(data, step)) for data in aside]
        columns[title] = {
            name: " / ".join(f"{mean:.3f}" for mean in np.mean([x[name] for x in each], axis=0))
            for name in each[0]
        }
    rows = [[name, *cells] for name, cells in pd.DataFrame(columns).iterrows()]
    return markdown_table(["u65 / decided / decided and wrong", *columns], rows)


def main():
    parts = {f.__name__: f for f in (accuracy, nested, boosting, interval, false_finds, gaps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds data/r, data/uci and reference")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cache", type=Path, help="keeps each learner's answers between runs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = list(cases(arguments.folder))
    for name in arguments.only:
        print(parts[name](tables, arguments.cache), flush=True)


if __name__ == "__main__":
    main()
