"""Spares the tests of what is built on a model from making the very same fit again and again.

Only searches of the core are shared, whose results rest on their arguments alone. All that leads to
those arguments, and all that follows, runs every time. The tests of the fits themselves, such as
those of their repeatability, memory and cancelling, are not in `SHARING` and always fit afresh.
"""

import pickle
from hashlib import sha256

from orangecontrib.credal.additive import learner
from orangecontrib.credal.core.tan import classifier
from orangecontrib.credal.export import scoring

#: A test here must not patch or watch what the searches call.
SHARING = (
    *("README.md", "doc/", "tests/deciding/", "tests/evaluation/", "tests/explain/"),
    *("tests/export/", "tests/monitoring/", "tests/scripts/", "tests/tutorials/"),
    *("tests/widgets/", "tests/worklists/", "tests/test_real_tables.py", "tests/test_saved.py"),
)


class SharedFits:
    def __init__(self):
        self.is_on = False
        #: By call: the reports of progress, and the pickled result, so that each gets its own copy.
        self._done = {}

    def share(self, module, name):
        search = getattr(module, name)

        def shared(*arguments):
            if not self.is_on:
                return search(*arguments)
            progress = next(filter(callable, arguments), None)
            inputs = [name, *(x for x in arguments if not callable(x))]
            key, shares = sha256(pickle.dumps(inputs)).digest(), []
            if key in self._done:
                shares, result = self._done[key]
                for share in shares:
                    progress(share)
                return pickle.loads(result)

            def noting(share):
                shares.append(share)
                return progress(share)

            result = search(*(noting if callable(x) else x for x in arguments))
            self._done[key] = shares, pickle.dumps(result)
            return result

        setattr(module, name, shared)


FITS = SharedFits()
FITS.share(learner, "fit")
FITS.share(classifier, "learn_parents")
FITS.share(scoring, "least_options")
