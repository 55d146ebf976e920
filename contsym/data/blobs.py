"""The built-in four-blob table."""

import numpy as np

from contsym.arrays import Array
from contsym.data.limits import require_dense_fits
from contsym.errors import InputError

_GRID = 52
# Centre and width along x and y. Fitted to the published critical values of the uniform branch.
_BLOBS = (
    (5.9, 45.5, 2.8, 3.017183),
    (17.5, 6.0, 2.6, 2.998651),
    (30.7, 28.6, 3.1, 3.466782),
    (43.9, 17.9, 3.3, 3.6),
)


def four_blobs(size: int = _GRID) -> Array:
    """A size × size joint distribution: an equal mixture of four Gaussians."""
    if not isinstance(size, int | np.integer) or size < 1:
        raise InputError(f"the size of the four blobs must be a positive integer, not {size!r}")
    require_dense_fits((size, size))
    grid = (np.arange(size) + 0.5) * _GRID / size + 0.5

    def bell(centre: float, width: float) -> Array:
        return np.exp(-0.5 * ((grid - centre) / width) ** 2) / width

    joint = np.zeros((size, size))
    for centre_x, centre_y, width_x, width_y in _BLOBS:
        joint += np.outer(bell(centre_x, width_x), bell(centre_y, width_y))
    return joint / joint.sum()
