"""A builder's parameters, read from its signature: the data it takes and its declared options."""

import ast
import inspect
import math
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Annotated, Any, Literal

import numpy as np
from attrs import frozen

from contsym.data import (
    Distortion,
    Points,
    Table,
    read_array,
    read_distortion,
    read_points,
    read_table,
)
from contsym.errors import InputError

_READERS: dict[Any, Callable[..., Any]] = {
    Table: read_table,
    Points: read_points,
    Distortion: read_distortion,
    np.ndarray: read_array,
}
_WORDS = {
    Table: "a table",
    Points: "points",
    Distortion: "a distortion matrix",
    np.ndarray: "an array",
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text",
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EMPTY = inspect.Parameter.empty


@frozen
class Option:
    """One parameter of a builder. `kinds` are the types that its annotation allows."""

    name: str
    kinds: tuple[Any, ...]
    default: Any
    help: str

    @property
    def required(self) -> bool:
        return self.default is _EMPTY

    @property
    def flag(self) -> str:
        return "-N" if self.name == "classes" else f"--{self.name.replace('_', '-')}"

    @property
    def reader(self) -> Callable[..., Any] | None:
        """The function that reads it, if it is data."""
        return next((_READERS[_origin(k)] for k in self.kinds if _origin(k) in _READERS), None)

    @property
    def reader_options(self) -> list[str]:
        return list(inspect.signature(self.reader).parameters)[1:] if self.reader else []

    @property
    def expects(self) -> str:
        return " or ".join(_in_words(kind) for kind in self.kinds if kind is not types.NoneType)

    def convert(self, value: Any, reading: Mapping[str, Any] | None = None) -> Any:
        """`value`, which may be text from a command line, as the declared type."""
        if value is None and (types.NoneType in self.kinds or self.default is None):
            return None
        if self.reader:
            return self.reader(value, **reading or {})
        for kind in self.kinds:
            with suppress(ValueError, TypeError, KeyError):
                return _converted(value, kind)
        raise InputError(f"{self.name} ({self.flag}) must be {self.expects}, not {value!r}")


def declared_options(builder: Callable[..., Any]) -> list[Option]:
    options = []
    for parameter in inspect.signature(builder, eval_str=True).parameters.values():
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        kind, notes = parameter.annotation, []
        if typing.get_origin(kind) is Annotated:
            kind, *notes = typing.get_args(kind)
        if kind is _EMPTY:
            kind = type(parameter.default) if type(parameter.default) in (bool, str) else Any
        is_union = typing.get_origin(kind) in (typing.Union, types.UnionType)
        kinds = typing.get_args(kind) if is_union else (kind,)
        text = next((note for note in notes if isinstance(note, str)), "")
        options.append(Option(parameter.name, kinds, parameter.default, text))
    return options


def _origin(kind: Any) -> Any:
    return typing.get_origin(kind) or kind


def _converted(value: Any, kind: Any) -> Any:
    is_text, inner = isinstance(value, str), typing.get_args(kind)
    is_truth = isinstance(value, bool | np.bool_)
    if kind is bool:
        return bool(value) if is_truth else _TRUTHS[str(value).lower()]
    if kind in (int, float):
        is_number = isinstance(value, Integral if kind is int else Real) and not is_truth
        if (is_text or is_number) and (kind is int or math.isfinite(float(value))):
            return kind(value)
    elif kind in (str, types.NoneType):
        if isinstance(value, kind):
            return value
    elif _origin(kind) is Literal:
        return {str(choice): choice for choice in inner}[str(value)]
    elif _origin(kind) in (tuple, list, Sequence):
        items = value.split(",") if is_text else list(value)
        if _origin(kind) is not tuple or not inner or inner[-1] is Ellipsis:
            inner = (inner[0] if inner else Any,) * len(items)
        converted = [_converted(*pair) for pair in zip(items, inner, strict=True)]
        return converted if _origin(kind) is list else tuple(converted)
    elif is_text and kind is Any:
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(value)
        return value
    else:
        return kind(value) if is_text else value
    raise ValueError(value)


def _in_words(kind: Any) -> str:
    if _origin(kind) is Literal:
        return "one of " + ", ".join(map(str, typing.get_args(kind)))
    if _origin(kind) in (tuple, list, Sequence):
        return "a list, such as 2,3"
    return _WORDS.get(_origin(kind), "a value")
