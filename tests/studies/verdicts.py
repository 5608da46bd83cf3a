"""The figures of doc/monitoring.md: how often an audit's verdict is wrong.

A model is fitted once, and its batches are drawn from a large pool so that their true rate is
exactly what is asked for.
"""

import argparse
from collections import Counter
from functools import cache

import numpy as np

from orangecontrib.credal import DecisionLearner, ErrorLimit, MissLimit, audit
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.monitoring.promise import follow_up_needed
from tests.markdown import markdown_table
from tests.monitoring.loans import applicants, known_only, returned, with_column, with_dates

LIMIT = 0.1
RULES = {"error": ErrorLimit(LIMIT), "miss": MissLimit({"bad": LIMIT}, others=1)}
#: The chance of an outcome for a row that is answered 'good', answered 'bad', or undecided.
CHOICES = {
    "Approved rows only": (1, 0, 0),
    "Approved and undecided rows": (1, 0, 1),
    "Undecided rows only": (0, 0, 1),
    "Undecided rows, and a tenth of the rest": (0.1, 0.1, 1),
    "30% of the approved, and 22% of the rest": (0.3, 0.22, 0.22),
    "22% of the approved, and 30% of the rest": (0.22, 0.3, 0.3),
}


@cache
def fitted():
    return DecisionLearner(rule=RULES["error"], folds=3)(applicants(np.random.default_rng(0), 2000))


class Lender:
    def __init__(self, rule, n_rows=60_000):
        self.model, self.rng = fitted().with_rule(RULES[rule]), np.random.default_rng(1)
        self.pool = applicants(self.rng, n_rows)
        with collect():
            sets = self.model.predict_set(self.pool).mask
        self.kinds = np.where(sets.sum(axis=1) == 1, sets.argmax(axis=1), 2)
        self.is_among = self.kinds < 2 if rule == "error" else self.pool.Y == 1
        self.is_error = self.is_among & ~sets[np.arange(n_rows), self.pool.Y.astype(int)]

    def rows(self, rates):
        """Draw a different row for each of the `rates`, which is its chance of an error."""
        is_among = self.rng.random(len(rates)) < self.is_among.mean()
        is_error = self.rng.random(len(rates)) < rates
        strata, of_pool = is_among * (1 + is_error), self.is_among * (1 + self.is_error)
        rows = np.zeros(len(rates), dtype=int)
        for stratum in range(3):
            places = np.flatnonzero(strata == stratum)
            rows[places] = self.rng.choice(np.flatnonzero(of_pool == stratum), len(places), False)
        return rows

    def verdict(self, data, **options):
        with collect():
            return audit(self.model, data, **options).verdict

    def chosen(self, chances, is_dropped=False, n_rows=1000):
        rows = self.rows(np.full(n_rows, LIMIT))
        is_known = self.rng.random(n_rows) < np.array(chances)[self.kinds[rows]]
        batch = self.pool[rows]
        return self.verdict(batch[is_known] if is_dropped else known_only(batch, is_known))

    def two_years(self):
        """An alarm in any month shows in the last audit too, so that one stands for all 24."""
        batch = self.pool[self.rows(np.full(2400, LIMIT))]
        return self.verdict(with_dates(batch, np.arange(2400) // 100), time="date")

    def in_groups(self, n_groups, spread, rate=LIMIT, n_rows=1000, months=()):
        """Each group has its own rate, around `rate`. `spread` is the correlation within it."""
        groups, size = self.rng.integers(n_groups, size=n_rows), 1 / max(spread, 1e-9) - 1
        rates = self.rng.beta(rate * size, (1 - rate) * size, n_groups)
        batch = with_column(self.pool[self.rows(rates[groups])], "store_id", groups)
        if not months:
            return self.verdict(batch)
        batch = with_dates(batch, np.arange(n_rows) // 100)
        looks = (self.verdict(batch[: 100 * month], time="date") for month in months)
        return "broken" if "broken" in looks else "unclear"

    def doubled(self, sound_months=0):
        """Lists of 100 drawn rows come back, until as many are doubled as the model asks for."""
        n_drawn = 100 * sound_months + follow_up_needed(self.model).rows
        months = np.arange(n_drawn) // 100
        # Every other list draws half of its rows, and the rest a third.
        months = np.concatenate([months, months, months[months % 2 == 1]])
        rows = self.rows(np.where(months < sound_months, LIMIT, 2 * LIMIT))
        is_drawn = np.arange(len(rows)) < n_drawn
        is_known = is_drawn | (self.kinds[rows] == 2)
        return self.verdict(returned(self.pool[rows], months, is_drawn, is_known))


def shares(run, n_runs, *args, **options):
    counts = Counter(run(*args, **options) for _ in range(n_runs))
    return Counter({verdict: n / n_runs for verdict, n in counts.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    n_runs, lenders = parser.parse_args().runs, [Lender(rule) for rule in RULES]

    def line(label, method, *args, n=n_runs, shown=("broken", "holds", "unknown"), **options):
        found = [shares(getattr(x, method), n, *args, **options) for x in lenders]
        cells = [f"{x[v]:.1%}" if v in shown else "" for x in found for v in verdicts]
        print(label, n, cells, flush=True)
        return [label, str(n), *cells]

    verdicts, few, alarms = ("broken", "holds", "unknown"), n_runs // 8, {"shown": ["broken"]}
    lines = [
        line(label, "chosen", chances, n=few if 1 in chances else n_runs)
        for label, chances in CHOICES.items()
    ]
    lines += [
        line("Approved rows, with the others dropped", "chosen", (1, 0, 0), True, n=few),
        line("12 stores that do not differ", "in_groups", 12, 0),
        line("12 stores that differ (ρ = 0.05)", "in_groups", 12, 0.05),
        line("100 patients whose visits are alike (ρ = 0.5)", "in_groups", 100, 0.5),
        line("24 months of 100 rows", "two_years", **alarms),
        line(
            "The same, of 100 returning patients, audited twice a year",
            *("in_groups", 100, 0.5, LIMIT, 2400, (6, 12, 18, 24)),
            n=n_runs // 4,
            **alarms,
        ),
        line("Twice the limit, in 12 stores that do not differ", "in_groups", 12, 0, 0.2, n=few),
        line("Twice the limit, from the first worklist", "doubled", n=n_runs // 2),
        line("Twice the limit, after 12 sound worklists", "doubled", 12, n=n_runs // 2),
    ]
    titles = [f"{rule.title()} limit: {verdict}" for rule in RULES for verdict in verdicts]
    print(markdown_table(["Outcomes", "Runs", *titles], lines))
    print("Rows to follow up:", *(follow_up_needed(x.model) for x in lenders))


if __name__ == "__main__":
    main()
