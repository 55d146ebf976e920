"""What to tell a user whose function fails, or cannot be differentiated."""

import re
import sysconfig
import traceback
from pathlib import Path

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    str(Path(__file__).parents[1] / "problems"),
    str(Path(__file__).parents[1] / "analysis"),
)
_IMPORT = "`import autograd.numpy as np` (or jax.numpy)"
_NO_SCALARS = "Use np.log, np.exp and np.sum in place of the math module, float() and .item()"
# What the backends say, and what to change.
_REMEDIES = (
    (
        r"item assignment|immutable|setting an array element with a sequence",
        "Build new arrays with np.where, np.stack or np.concatenate; do not assign into one",
    ),
    (
        r"TracerBool|NonConcreteBoolean",
        "jax compiles the cost once for every q: use jnp.where in place of `if` and boolean masks",
    ),
    (r"real number, not|float\(\) argument|Concretization|attribute 'item'", _NO_SCALARS),
    (
        r"[VJ][JV]P of .* not defined",
        "That function has no derivative there: rewrite it with others",
    ),
    (
        r"sparse|dimension mismatch|Scalar operands|not have enough dimensions",
        "Products with a sparse matrix cannot be followed: make it dense, or give it to "
        "contsym.entropic as the statistics",
    ),
    (r"TracerArrayConversion", "Use jax.numpy throughout, and no function of numpy or scipy on q"),
)
_GENERAL = f"Write it with {_IMPORT} throughout, and no function of plain numpy, scipy or math"


def failure(error: Exception) -> str:
    """The error in one line, with the line of the user's own code that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    text = f"{type(error).__name__}: {str(error).partition(chr(10))[0].rstrip('.')}"
    if not own:
        return text
    line = f": `{own[-1].line}`" if own[-1].line else ""
    return f"{text}, at {Path(own[-1].filename).name} line {own[-1].lineno}{line}"


def remedy(error: Exception) -> str:
    said = f"{type(error).__name__}: {error} {error.__cause__ or ''}"
    change = next((text for pattern, text in _REMEDIES if re.search(pattern, said)), _GENERAL)
    return f"{change}. Or give `gradient` and `hessian` by hand."
