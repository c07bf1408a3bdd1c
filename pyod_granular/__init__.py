"""Outlier detection and classification for tables of numbers, categories and intervals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .auditing import audit
    from .models.adaptive_hfsc import AdaptiveHFSC
    from .models.guided_od import GuidedOD
    from .models.hfsc import HFSC
    from .models.hkfd import HKFD
    from .models.hybrid_metric import HybridMetric
    from .models.mixed_encoder import MixedEncoder
    from .models.mixed_ensemble import MixedEnsemble
    from .models.mixed_od import MixedOD
    from .models.mreod import MREOD
    from .reading import read_table

__version__ = "0.4.0"
__all__ = [
    "HFSC",
    "HKFD",
    "MREOD",
    "AdaptiveHFSC",
    "GuidedOD",
    "HybridMetric",
    "MixedEncoder",
    "MixedEnsemble",
    "MixedOD",
    "audit",
    "read_table",
]

# Imported on first use, so that the command line's --help does not wait for scikit-learn.
_MODULES = {
    "HKFD": "models.hkfd",
    "MREOD": "models.mreod",
    "MixedOD": "models.mixed_od",
    "GuidedOD": "models.guided_od",
    "MixedEncoder": "models.mixed_encoder",
    "MixedEnsemble": "models.mixed_ensemble",
    "HFSC": "models.hfsc",
    "AdaptiveHFSC": "models.adaptive_hfsc",
    "HybridMetric": "models.hybrid_metric",
    "audit": "auditing",
    "read_table": "reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
