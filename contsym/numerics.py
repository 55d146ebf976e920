"""The settings under which all numerical work runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def numerical_context() -> Iterator[None]:
    """One BLAS thread suits small matrices, and rounds alike in every process.

    Overflow and 0/0 are silent because a failed trial step is detected and retried.
    """
    with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
        yield
