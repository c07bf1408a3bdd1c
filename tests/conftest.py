import os

import pytest
from hypothesis import settings

from benchmarks import datasets

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def load():
    """Load a benchmark data set, or skip the test where it is absent."""

    def load_or_skip(task, name):
        try:
            return datasets.load(task, name, download=False)
        except datasets.DataUnavailableError:
            pytest.skip("needs the data sets; set PYOD_GRANULAR_DATA")

    return load_or_skip
