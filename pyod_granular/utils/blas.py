"""Keep the linear algebra libraries from starting threads of their own."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds


def one_blas_thread() -> AbstractContextManager[object]:
    """Their threads ignore `n_jobs`, and spin for a while after each call, which slows ours."""
    return _controller().limit(limits=1, user_api="blas")
