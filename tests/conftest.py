import gc

import pytest
from hypothesis import settings
from Orange.data import Table

from tests import factory_settings, quick_widgets  # noqa: F401
from tests.shared_fits import FITS, SHARING

# Writing into any table then raises, so no test can pass while changing its input.
Table.LOCKING = True

# Orange and its libraries hold a million objects, and each full collection walks them all.
gc.set_threshold(50_000, 20, 100)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def quick_collections():
    """Closing a widget or a workflow collects garbage. Spare it the objects of earlier tests."""
    gc.freeze()
    yield
    gc.unfreeze()


def pytest_collection_modifyitems(items):
    """In any other test the warning is an error, so that a false alarm is noticed."""
    ignored = pytest.mark.filterwarnings("ignore:.* unlike the training data, and ")
    for item in items:
        if item.get_closest_marker("unfamiliar_rows"):
            item.add_marker(ignored)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    FITS.is_on = item.nodeid.startswith(SHARING)
