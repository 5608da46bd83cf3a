"""The `score` command on a file of a million rows, against pandas reading and writing that file."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from orangecontrib.credal import AdditiveLearner, DecisionLearner, MissLimit, to_table
from tests.markdown import markdown_table

COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
N_ROWS, BLOCK = 1_000_000, 100_000


def applicants(n_rows, start):
    """An id, ten numbers and ten categories. One of each kind is blank in 2% of the rows."""
    random = np.random.default_rng(start)
    numbers, codes = random.normal(size=(10, n_rows)), random.integers(4, size=(10, n_rows))
    frame = pd.DataFrame({"id": [f"{row:09}" for row in range(start, start + n_rows)]})
    for j in range(10):
        frame[f"number {j}"] = numbers[j].round(3)
        frame[f"kind {j}"] = np.array(["low", "medium", "high", "other"])[codes[j]]
    for name in ("number 0", "kind 0"):
        frame[name] = frame[name].mask(random.random(n_rows) < 0.02)
    log_odds = 0.5 * (numbers.sum(axis=0) + (codes - 1.5).sum(axis=0))
    return frame.assign(outcome=np.where(random.logistic(size=n_rows) < log_odds, "bad", "good"))


def measured(*arguments):
    """Return the seconds, the CPU seconds and the peak megabytes of a whole Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def command(_folder):
    if not hasattr(os, "wait4"):
        return "The command is not measured on Windows.\n"
    learner = DecisionLearner(AdditiveLearner(max_pairs=0), MissLimit(0.05))
    with tempfile.TemporaryDirectory() as folder:
        model, data, output = (Path(folder, name) for name in ("m.pkcls", "in.csv", "out.csv"))
        training = to_table(applicants(5000, start=10**8), target="outcome")
        model.write_bytes(pickle.dumps(learner(training)))
        for start in range(0, N_ROWS, BLOCK):
            batch = applicants(BLOCK, start).drop(columns="outcome")
            batch.to_csv(data, index=False, header=not start, mode="a")
        baseline = measured("-c", COPY, data, output)[1]
        arguments = "score", model, data, "-o", output
        seconds, cpu, peak = measured("-m", "orangecontrib.credal", *arguments)
        assert output.read_bytes().count(b"\n") == N_ROWS + 1
        size = f"{N_ROWS:,} × 21, {data.stat().st_size / 1e6:.0f} MB"
    header = ["`score`, a rule on the additive model", "Seconds", "CPU seconds", "CPU over pandas"]
    figures = f"{seconds:.0f}", f"{cpu:.0f}", f"{cpu / baseline:.1f}", f"{peak:,.0f}"
    return markdown_table([*header, "Peak (MB)"], [[size, *figures]])
