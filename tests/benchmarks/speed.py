"""Time and memory, as ratios to baselines from the same run. Prints Markdown tables."""

import argparse
import gc
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, Domain, Table
from Orange.preprocess import Discretize, EntropyMDL
from sklearn.naive_bayes import CategoricalNB

from orangecontrib.credal import (
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    TANCLearner,
    evaluate,
    mark_non_mar,
)

from .datasets import load, synthetic
from .report import markdown_table


def best_times(jobs, repeats=5):
    """Each job's least time. The jobs take turns, so that a busy moment hits them all."""
    times = dict.fromkeys(jobs, np.inf)
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def seconds(job, repeats=1):
    return best_times({"": job}, repeats)[""]


def peak_megabytes(job):
    gc.collect()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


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
    }.items():
        jobs = [lambda d=data, x=learner: x(d).predict_set(d) for data in tables]
        times = [seconds(job, 2) for job in jobs]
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


def numeric(_folder):
    data = synthetic(100_000)
    X = data.X + np.random.default_rng(0).normal(0, 0.5, data.X.shape)
    domain = Domain(
        [ContinuousVariable(v.name) for v in data.domain.attributes], data.domain.class_var
    )
    raw = Table.from_numpy(domain, X, data.Y)
    model = NCCLearner()(raw)
    cut = model.data_to_model_domain(raw)
    jobs = [
        lambda: NCCLearner()(raw),
        lambda: NCCLearner()(cut),
        lambda: model.predict_set(raw),
        lambda: model.predict_set(cut),
    ]
    header = [
        "NCC, 100,000 × 20 numeric",
        "Fit",
        "Fit, already cut",
        "Predict",
        "Predict, already cut",
    ]
    return markdown_table(header, [["Seconds", *(f"{seconds(job, 2):.2f}" for job in jobs)]])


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


def soybean(folder):
    if not (path := folder / "soybean.arff").is_file():
        return ""
    data, learners = load(path), [NaiveBayesLearner(), NCCLearner(), TANCLearner(), LNCCLearner()]
    times = [f"{seconds(lambda x=x: evaluate(data, [x])):.1f}" for x in learners]
    return markdown_table(
        ["Ten folds of soybean", *(x.name for x in learners)], [["Seconds", *times]]
    )


PARTS = {part.__name__: part for part in (ratios, soybean, non_mar, scale, numeric)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="holds UCI ARFF files")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.only:
        print(PARTS[name](arguments.folder), flush=True)


if __name__ == "__main__":
    main()
