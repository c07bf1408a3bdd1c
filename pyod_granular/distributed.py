"""Fit and score on Dask frames. Needs the `dask` extra.

The table is never gathered: only summaries and a bounded sample of rows leave the workers.
"""

from copy import copy
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .models.classifier import NeighbourClassifier
from .models.detector import Detector, Summariser
from .models.mixed_od import no_suspects
from .table import Column, Schema, read_new
from .table.reader import learn_table, warn_of_identifiers, warn_of_words
from .table.sampling import sample_rows
from .table.sources import open_source
from .utils.checks import draw_seed
from .utils.parallel import SERIAL, spans

try:
    import dask
    import dask.dataframe as dd

    from .table.survey import code_cells, is_text, survey
except ImportError as error:
    raise ImportError("pyod_granular.distributed needs Dask: install the `dask` extra.") from error

AnyDetector = TypeVar("AnyDetector", bound=Detector)

_FAN_IN = 8


def fit(estimator: AnyDetector, ddf: Any) -> AnyDetector:
    """Fit a detector on a Dask frame, and return it.

    The frame is read three times: to count rows and settle the columns' kinds, to draw a uniform
    sample, and to summarise. `threshold_`, `decision_scores_` and `labels_` come from
    that sample. `HKFD` is exact; `MixedOD` and `MREOD` use the merged summaries and the sample;
    the members of a `MixedEnsemble` see only the sample. A `GuidedOD` gets no verdicts.
    """
    if not isinstance(estimator, Detector):
        raise TypeError(
            f"distributed.fit takes this library's detectors, not {type(estimator).__name__}. A "
            "classifier keeps its training rows: fit it locally, then use distributed.score."
        )
    _check_frame(ddf)
    declared, seed = estimator.declared_schema(list(ddf.columns)), draw_seed(estimator.random_state)
    # Dask may fuse partitions here, so everything is counted on these and not on the frame's own.
    partitions = ddf.to_delayed()
    lengths, kinds = survey(partitions, declared, list(ddf.dtypes))
    if not lengths.any():
        raise ValueError("ddf has no rows. Pass at least one.")
    partitions = [part for part, n in zip(partitions, lengths, strict=True) if n]
    size, owner = estimator.sample_size(declared, int(lengths.sum())), type(estimator).__name__
    sample, with_first_values = _draw(ddf, partitions, lengths[lengths > 0], kinds, size, seed)
    positions = range(len(kinds.columns))
    schema = learn_table(open_source(with_first_values), positions, kinds, SERIAL).schema
    warn_of_identifiers(declared, schema)
    summariser = estimator.summariser(read_new(sample, schema, owner, quiet=True), seed)

    shared = dask.delayed((summariser, schema, owner), traverse=False)
    level = [dask.delayed(_summarise)(part, shared) for part in partitions]
    while len(level) > 1:
        level = [dask.delayed(_merge)(*level[group]) for group in spans(len(level), _FAN_IN)]
    summary = level[0].compute()
    warn_of_words(schema, summary.columns.word_counts)
    rows = read_new(sample, summary.columns.schema, owner, quiet=True)
    return estimator.fit_summary(summary, rows, seed)


def score(estimator: Detector | NeighbourClassifier, ddf: Any) -> Any:
    """A lazy Dask frame with `score` and `label`, on the input's index.

    For a classifier, `label` is the predicted class and `score` is its share of the votes.
    """
    if not isinstance(estimator, Detector | NeighbourClassifier):
        raise TypeError(
            f"distributed.score takes this library's detectors and classifiers, not "
            f"{type(estimator).__name__}. Wrap a stock detector in MixedEnsemble."
        )
    _check_frame(ddf)
    estimator.fitted_schema()
    labels = np.array([0]) if isinstance(estimator, Detector) else estimator.classes_
    meta = pd.DataFrame({"score": 0.0, "label": labels})[:0].set_index(ddf._meta.index)
    shared = dask.delayed(_for_one_core(estimator), traverse=False)
    return ddf.map_partitions(_score_partition, shared, meta.dtypes.to_dict(), meta=meta)


def suspect_cells(detector: Any, ddf: Any, *, causes: bool = False) -> Any:
    """A lazy Dask frame of the cells that are probably wrong, as `MixedOD.suspect_cells` has them.

    `row` is the input's index. The cells are worst first within each partition. Its
    `to_parquet` writes `column`, `value`, `expected` and `context` as text.
    """
    if not hasattr(detector, "suspect_cells"):
        raise TypeError(
            f"distributed.suspect_cells takes a MixedOD, or a GuidedOD that wraps one, not "
            f"{type(detector).__name__}."
        )
    _check_frame(ddf)
    detector.fitted_schema()
    meta = no_suspects(ddf._meta.index, causes)
    shared = dask.delayed(_for_one_core(detector), traverse=False)
    # Dask would turn the values, which are of many types, into text.
    with dask.config.set({"dataframe.convert-string": False}):
        found = ddf.map_partitions(
            _check_partition, shared, causes, meta=meta, clear_divisions=True
        )
    return _SuspectCells(found.expr)


class _SuspectCells(dd.DataFrame):
    def to_parquet(self, path: Any, **options: Any) -> Any:
        """A Parquet column has one type, so the columns that hold any value are written as text."""
        mixed = {
            name: "string"
            for name in ("column", "value", "expected", "context")
            if name in self.columns
        }
        return self.astype(mixed).to_parquet(path, **options)


def _check_partition(partition: pd.DataFrame, detector: Any, causes: bool) -> pd.DataFrame:
    if not len(partition):
        return no_suspects(partition.index, causes)
    return detector.suspect_cells(partition, causes=causes)


def _check_frame(ddf: Any) -> None:
    if not isinstance(ddf, dd.DataFrame):
        raise TypeError(
            f"ddf must be a Dask DataFrame, not {type(ddf).__name__}. For a table in memory, call "
            "the estimator's own methods."
        )


def _for_one_core(estimator: Any) -> Any:
    """Dask already runs a task on every core. The copy also shields lazy work from a later fit."""
    quiet = copy(estimator).set_params(n_jobs=1, verbose=False)
    if hasattr(quiet, "detectors_"):
        members = quiet.detectors_
        quiet.detectors_ = [_for_one_core(m) if isinstance(m, Detector) else m for m in members]
    if hasattr(quiet, "detector_"):
        quiet.detector_ = _for_one_core(quiet.detector_)
    return quiet


def _draw(
    ddf: Any, partitions: list[Any], lengths: np.ndarray, kinds: Schema, size: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that a local fit would sample, without and with a value for each column."""
    starts = np.cumsum(lengths) - lengths
    chosen = sample_rows(int(lengths.sum()), size, seed)
    shares = np.split(chosen, np.searchsorted(chosen, starts[1:]))
    tasks = zip(partitions, shares, starts, strict=True)
    shared = dask.delayed([kinds], traverse=False)[0]
    pieces = dask.compute(
        *(dask.delayed(_pick)(part, rows - start, shared) for part, rows, start in tasks)
    )
    # Joining partitions whose categories differ would lose the dtype, and with it the kind.
    categorical = dict.fromkeys(ddf.select_dtypes("category").columns, "category")
    picked, deciding = (
        [frame for frame in part if len(frame)] for part in zip(*pieces, strict=True)
    )
    return pd.concat(picked).astype(categorical), pd.concat(picked + deciding).astype(categorical)


def _pick(
    partition: pd.DataFrame, rows: np.ndarray, kinds: Schema
) -> tuple[pd.DataFrame, pd.DataFrame]:
    picked, firsts = partition.iloc[rows], set[int]()
    for place, column in enumerate(kinds.columns):
        if column.kind != "ignored" and not _has_value(picked.iloc[:100, place], column).any():
            firsts.update(np.flatnonzero(_has_value(partition.iloc[:, place], column))[:1])
    return _trimmed(picked), _trimmed(partition.iloc[sorted(firsts)])


def _has_value(cells: pd.Series, column: Column) -> np.ndarray:
    present = cells.notna().to_numpy()
    if not (present.any() and is_text(cells.dtype)):
        return present
    coded = code_cells(cells)
    useless = coded.have_form("blank")
    if column.kind != "categorical":
        useless = useless | coded.have_form("word")
        if not column.declared:
            useless |= coded.readings["unit"] != column.unit
    return present & ~useless[coded.codes]


def _trimmed(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the partition's whole lists of categories."""
    return frame.astype(dict.fromkeys(frame.select_dtypes("category").columns, object))


def _summarise(partition: pd.DataFrame, shared: tuple[Summariser, Schema, str]) -> Any:
    summariser, schema, owner = shared
    return summariser(read_new(partition, schema, owner, quiet=True), SERIAL)


def _merge(*summaries: Any) -> Any:
    return reduce(lambda merged, summary: merged.merge(summary), summaries)


def _score_partition(
    partition: pd.DataFrame, estimator: Any, dtypes: dict[str, Any]
) -> pd.DataFrame:
    labels: np.ndarray
    if not len(partition):
        scores = labels = np.empty(0)
    elif isinstance(estimator, Detector):
        scores = estimator.decision_function(partition)
        labels = scores > estimator.threshold_
    else:
        shares = estimator.predict_proba(partition)
        scores, labels = shares.max(axis=1), estimator.classes_[shares.argmax(axis=1)]
    return pd.DataFrame({"score": scores, "label": labels}, index=partition.index).astype(dtypes)
