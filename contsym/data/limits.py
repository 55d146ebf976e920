"""The largest input that is read. Claimed sizes are checked before memory is taken."""

import math
from collections.abc import Sequence

from contsym.errors import InputError

MAX_TEXT_BYTES = 2**29
MAX_BINARY_BYTES = 2**31
MAX_ENTRIES = 10**8
MAX_SPARSE_SIDE = 10**7


def require_within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"the input is too large: {amount:,} {what}, and the limit is {limit:,}")


def require_dense_fits(shape: Sequence[int]) -> None:
    sides = [int(side) for side in shape]
    require_within(math.prod(sides), MAX_ENTRIES, f"cells ({' × '.join(map(str, sides))})")
    require_within(max(sides, default=0), MAX_ENTRIES, "rows or columns")


def require_sparse_fits(shape: Sequence[int], entries: int) -> None:
    require_within(max(shape), MAX_SPARSE_SIDE, "rows or columns")
    require_within(entries, MAX_ENTRIES, "stored entries")
