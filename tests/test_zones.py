"""Dates are held in UTC, and their column remembers the zone that they came in."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pyod_granular import HKFD
from pyod_granular.table import Column, read_training

NOON = pd.Series(pd.to_datetime(["2024-01-15 12:00", "2024-07-15 12:00", "2024-07-16 12:00", None]))
NEW_YORK = NOON.dt.tz_localize("America/New_York")


@pytest.mark.parametrize(
    ("cells", "zone"),
    [
        (NEW_YORK, "America/New_York"),
        (NEW_YORK.astype(object), "America/New_York"),
        (NEW_YORK.astype("timestamp[s, tz=America/New_York][pyarrow]"), "America/New_York"),
        (NOON.dt.tz_localize("-03:30"), "-03:30"),
        (["1900-01-01", "2024-07-15T12:00+02:00", "2024-07-16T12:00+02:00", "?"], "+02:00"),
        (["2024-07-15T12:00Z", "2024-07-16T12:00Z"], ""),
        (["2024-07", "2024-08"], ""),
        (NOON.dt.tz_localize("UTC"), ""),
        (NOON, ""),
        (NEW_YORK[3:], ""),
    ],
)
def test_the_zone_is_learned(cells, zone):
    assert read_training(pd.DataFrame({"at": cells})).schema.columns[0].zone == zone


def test_local_times_follow_daylight_saving():
    table = read_training(NEW_YORK.to_frame())
    (column,), seconds = table.schema.columns, table.attribute(0)
    assert_array_equal(column.local(seconds), read_training(NOON.to_frame()).attribute(0))
    assert str(column.value_of(seconds[1], zoned=True)) == "2024-07-15 12:00:00-04:00"
    assert str(column.value_of(seconds[1])) == "2024-07-15 16:00:00"


def test_absurd_dates_have_a_local_time():
    column = Column("at", "numeric", unit="date", zone="+02:00")
    assert_array_equal(column.local(np.array([-1e13, 1e13])), [-1e13 + 7200, 1e13 + 7200])


def test_a_stream_and_a_saved_model_keep_the_zone():
    X = pd.DataFrame({"at": NEW_YORK, "x": [1, 2, 3, 4]})
    model = pickle.loads(pickle.dumps(HKFD().partial_fit(X[3:]).partial_fit(X[:2])))
    assert model.partial_fit(X[2:3]).fitted_schema().columns[0].zone == "America/New_York"
