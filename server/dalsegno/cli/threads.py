"""Keeps numpy's BLAS to one thread: our matrices are small, and idle threads spin."""

import os

THREAD_VARIABLES = (
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def use_one_thread() -> None:
    """Call before numpy is imported, which is when the threads start. Workers inherit it."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
