"""Outlier detection and classification for tables of numbers, categories and intervals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .models.adaptive_hfsc import AdaptiveHFSC
    from .models.guided_od import GuidedOD
    from .models.hfsc import HFSC
    from .models.hkfd import HKFD
    from .models.hybrid_metric import HybridMetric
    from .models.mixed_encoder import MixedEncoder
    from .models.mixed_ensemble import MixedEnsemble
    from .models.mixed_od import MixedOD
    from .models.mreod import MREOD

__version__ = "0.3.0.dev0"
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
]

# Imported on first use, so that the command line's --help does not wait for scikit-learn.
_MODULES = {
    "HKFD": "hkfd",
    "MREOD": "mreod",
    "MixedOD": "mixed_od",
    "GuidedOD": "guided_od",
    "MixedEncoder": "mixed_encoder",
    "MixedEnsemble": "mixed_ensemble",
    "HFSC": "hfsc",
    "AdaptiveHFSC": "adaptive_hfsc",
    "HybridMetric": "hybrid_metric",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".models.{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
