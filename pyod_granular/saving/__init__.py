"""The saved format. It imports no model: `migrations` knows what each older format held.

A saved model is plain arrays and built-ins. It names no internal class, only the stable names
given to `record`, and it holds every tunable number that decides a result.
"""

from .records import record

__all__ = ["record"]
