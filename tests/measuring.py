"""Time and memory of a call."""

import time
import tracemalloc

import numpy as np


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
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
