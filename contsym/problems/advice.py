"""What to tell a user whose function fails, or cannot be differentiated."""

import linecache
import re
import sys
import textwrap
import traceback
from pathlib import Path

_LIBRARIES = {"contsym", "autograd", "jax", "jaxlib", "numpy", "scipy", *sys.stdlib_module_names}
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
        r"no supported conversion for types",
        "Products with a sparse matrix cannot be followed: make it dense, or give it to "
        "contsym.entropic as the statistics",
    ),
    (r"attribute 'dot'", "Write np.dot(a, b) or a @ b in place of a.dot(b)"),
    (r"xlogy|'entr'|rel_entr", "Write q * np.log(q) itself: the cost is never given a q of zero"),
    (r"TracerArrayConversion", "Use jax.numpy throughout, and no function of numpy or scipy on q"),
)
_GENERAL = f"Write it with {_IMPORT} throughout, and no function of plain numpy, scipy or math"


def failure(error: Exception) -> str:
    """The error in one line, with the line of the user's own code that raised it."""
    said = re.sub(r" object at 0x\w+", "", str(error).partition("\n")[0]).rstrip(".")
    text = f"{type(error).__name__}: {textwrap.shorten(said, 160, placeholder=' …')}"
    for frame, number in reversed([*traceback.walk_tb(error.__traceback__)]):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            file = frame.f_code.co_filename
            line = linecache.getline(file, number).strip()
            return f"{text}, at {Path(file).name} line {number}" + (line and f": `{line}`")
    return text


def remedy(error: Exception) -> str:
    said = f"{type(error).__name__}: {error} {error.__cause__ or ''}"
    change = next((text for pattern, text in _REMEDIES if re.search(pattern, said)), _GENERAL)
    return f"{change}. Or give `gradient` and `hessian` by hand."
