"""Writing to a terminal or pipe that may not take every character, or may close early."""

import codecs
import io
import json
import math
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

_SPELLED = {
    "β": "beta", "×": "x", "−": "-", "·": "*", "≤": "<=", "≥": ">=", "→": "->", "…": "...",
    "‖": "||", "²": "^2", "│": "|", "├": "+", "└": "`", "─": "-", "′": "'", "″": "''",
}  # fmt: skip
_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"
}


def prepare_streams() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    codecs.register_error("contsym-spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="contsym-spell")


def _spell(error: Any) -> tuple[str, int]:
    characters = error.object[error.start : error.end]
    return "".join(_SPELLED.get(c) or ascii(c)[1:-1] for c in characters), error.end


def say(text: str) -> None:
    """Print as plain text: no markup, and no control characters from a user's labels."""
    _write(sys.stdout, text)


def warn(text: str) -> None:
    _write(sys.stderr, text)


def say_json(value: Any) -> None:
    """Print strict JSON: arrays become lists, and NaN and infinity null."""
    say(json.dumps(_plain(value), allow_nan=False))


def _write(stream: TextIO, text: str) -> None:
    try:
        print(text.translate(_CONTROLS), file=stream, flush=True)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. The exit status still tells the result.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _plain(value: Any) -> Any:
    import numpy as np

    if isinstance(value, np.ndarray | np.generic):
        is_real = value.dtype.kind in "biuf"
        return value.tolist() if is_real and np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | str) else str(value)
