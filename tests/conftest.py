from hypothesis import settings
from Orange.data import Table

from tests import factory_settings  # noqa: F401

# Writing into any table then raises, so no test can pass while changing its input.
Table.LOCKING = True

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
