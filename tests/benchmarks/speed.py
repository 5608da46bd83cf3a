"""The learners against naive Bayes, and how they grow with the table."""

import time
from functools import partial
from itertools import product

from Orange.classification import NaiveBayesLearner
from Orange.evaluation import CrossValidation
from Orange.preprocess import Discretize, EntropyMDL
from sklearn.naive_bayes import CategoricalNB

from orangecontrib.credal import (
    DecisionLearner,
    ErrorLimit,
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    evaluate,
    mark_non_mar,
)
from tests.markdown import markdown_table
from tests.measuring import best_times, peak_megabytes, seconds
from tests.shared import load
from tests.synthetic import synthetic


def against_naive_bayes(data):
    learners = {
        "NCC": NCCLearner(),
        "NCC-EDM": NCCEDMLearner(),
        "TANC": TANCLearner(),
        'TANC "mdl"': TANCLearner(structure="mdl"),
        "LNCC": LNCCLearner(),
    }
    X, y = data.X.astype(int), data.Y.astype(int)
    bayes, categorical = NaiveBayesLearner()(data), CategoricalNB().fit(X, y)
    models = {name: learner(data) for name, learner in learners.items()}
    predict = {"base": lambda: bayes(data), "CategoricalNB": lambda: categorical.predict(X)}
    predict |= {name: lambda m=model: m.predict_set(data) for name, model in models.items()}
    fit = {
        "base": lambda: NaiveBayesLearner()(data),
        "CategoricalNB": lambda: CategoricalNB().fit(X, y),
    }
    fit |= {name: lambda x=learner: x(data) for name, learner in learners.items()}
    column = {}
    for task, jobs in (("predict", predict), ("fit", fit)):
        times = best_times(jobs)
        base = times.pop("base")
        column[f"Naive Bayes, {task} (ms)"] = f"{1000 * base:.1f}"
        column |= {f"{name}, {task}": f"{t / base:.2f}" for name, t in times.items()}
    return column


def ratios(folder):
    tables = {"200,000 × 20": synthetic(200_000)}
    for name in ("nursery", "optdigits", "letter"):
        if (path := folder / f"{name}.arff").is_file():
            tables[name] = Discretize(EntropyMDL())(load(path))
    columns = [against_naive_bayes(data) for data in tables.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return markdown_table(["Time over Orange's naive Bayes", *tables], rows)


def scale(_folder):
    base, million = synthetic(100_000, link=0.3), synthetic(1_000_000, link=0.3)
    tables, rows = (base, million, synthetic(100_000, 200, link=0.3)), []
    for name, learner in {
        "NCC": NCCLearner(),
        "TANC": TANCLearner(),
        'TANC "mdl"': TANCLearner(structure="mdl"),
        "LNCC": LNCCLearner(),
        "Pooled Counts": ScorecardLearner(),
        "Error limit on NCC": DecisionLearner(NCCLearner(), ErrorLimit(0.3)),
    }.items():
        jobs = [lambda d=data, x=learner: x(d).predict_set(d) for data in tables]
        times = [seconds(job, 2 if job is jobs[0] else 1) for job in jobs]
        peaks = [peak_megabytes(job) for job in jobs]
        growth = [f"{times[i] / times[0]:.1f} / {peaks[i] / peaks[0]:.1f}" for i in (1, 2)]
        rows.append([name, f"{times[0]:.2f} s / {peaks[0]:.0f} MB", *growth, f"{peaks[1]:.0f} MB"])
    header = [
        "Fit and predict",
        "100,000 × 20",
        "10 × rows",
        "10 × features",
        "Peak at 1,000,000 × 20",
    ]
    return markdown_table(header, rows)


def non_mar(_folder):
    rows = []
    for n_train, n_test, n_features in (
        (5000, 1000, 20),
        (50_000, 1000, 20),
        (5000, 10_000, 20),
        (5000, 1000, 200),
    ):
        data = mark_non_mar(
            synthetic(n_train + n_test, n_features, gaps=0.1, link=0.1, evenness=0.5)
        )
        train, test = data[:n_train], data[n_train:]
        start = time.perf_counter()
        sets = TANCLearner(structure="chow-liu")(train).predict_set(test)
        took = time.perf_counter() - start
        size = f"{n_train:,} + {n_test:,} rows × {n_features}"
        rows.append(
            [
                size,
                f"{took:.1f}",
                f"{sets.sizes.mean():.2f}",
                f"{sets.approximate.mean():.1%}",
            ]
        )
    return markdown_table(
        ["TANC, full tree, 10% nonMAR gaps", "Seconds", "Mean set size", "Flagged"], rows
    )


def folds(folder):
    """`evaluate` against a bare loop that only fits each fold and predicts its sets."""
    tables, rows = {"100,000 × 20": synthetic(100_000, link=0.3)}, []
    if (path := folder / "soybean.arff").is_file():
        tables["soybean"] = load(path)
    for (name, data), learner in product(tables.items(), (NCCLearner(), TANCLearner())):
        splits = CrossValidation(k=10).get_indices(data)

        def bare(data=data, learner=learner, splits=splits):
            return [learner(data[train]).predict_set(data[test]) for train, test in splits]

        times = best_times({"bare": bare, "evaluate": partial(evaluate, data, [learner])}, 3)
        ratio = times["evaluate"] / times["bare"]
        rows.append([f"{learner.name} on {name}", f"{times['evaluate']:.1f}", f"{ratio:.2f}"])
    return markdown_table(["`evaluate`, ten folds", "Seconds", "Over a bare loop"], rows)
