"""Make the detectors known to PyOD's `ADEngine`."""

from typing import Any

from . import __version__

_ENTRIES: dict[str, dict[str, Any]] = {
    "MixedOD": {
        "full_name": "Mixed-type Outlier Detector",
        "category": "ensemble",
        "complexity": {"time": "O(n * d)", "space": "O(n * d)"},
        "strengths": ["Needs no tuning", "Names the wrong cell, and the value that it expected"],
        "weaknesses": ["Slower than IForest on hundreds of columns"],
        "best_for": "Tables of numbers, categories, dates and missing cells",
        "avoid_when": "The table has thousands of columns and speed matters most",
    },
    "HKFD": {
        "full_name": "Hybrid Kernelized Fuzzy Density",
        "category": "probabilistic",
        "complexity": {"time": "O(n * d)", "space": "O(d)"},
        "strengths": ["Very fast", "Learns from a stream"],
        "weaknesses": ["Judges one column at a time"],
        "best_for": "Very long or very wide mixed tables",
        "avoid_when": "Outliers show only in how columns go together",
    },
    "MREOD": {
        "full_name": "Multigranulation Relative Entropy Outlier Detection",
        "category": "proximity",
        "complexity": {"time": "O(n^2 * d), sampled beyond 50,000 rows", "space": "O(n * d)"},
        "strengths": ["Judges single columns and growing sets of them"],
        "weaknesses": ["Slow on long tables with many numeric columns"],
        "best_for": "Small and medium mixed tables",
        "avoid_when": "The table has tens of thousands of rows and dozens of numeric columns",
    },
}


def add_detectors(engine: Any) -> Any:
    """Add `MixedOD`, `HKFD` and `MREOD` to one `ADEngine`, and return it.

    It then lists, explains, builds and runs them by name. Its own planning rules name only PyOD's
    detectors, so choose ours with `make_plan`.

    Examples
    --------
    >>> from pyod.utils.ad_engine import ADEngine
    >>> engine = add_detectors(ADEngine())
    >>> engine.build_detector(engine.make_plan(["MixedOD"]))
    MixedOD()
    """
    for name, entry in _ENTRIES.items():
        engine.kb.algorithms[name] = entry | {
            "class_path": f"pyod_granular.{name}",
            "status": "shipped",
            "data_types": ["tabular"],
            "default_params": {"contamination": 0.1},
            "preprocessing_mode": "internal",
            "benchmark_refs": [],
            "requires": [],
            "paper": {"id": name.lower(), "short": f"pyod_granular {__version__}, docs/methods.md"},
        }
    return engine
