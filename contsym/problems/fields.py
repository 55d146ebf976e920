"""A user's vector field with its Jacobian: by hand, by autodiff, or from a potential."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.problems.advice import failure, remedy
from contsym.problems.autodiff import use_double_precision
from contsym.problems.derivatives import Cost


class Field(ABC):
    """ẋ = value(x, β), for a flat x."""

    is_slow = False

    @abstractmethod
    def value(self, x: Array, beta: float) -> Array: ...

    @abstractmethod
    def jacobian(self, x: Array, beta: float, along: Array | None = None) -> Array:
        """The Jacobian J, or only `along @ J`, which spares autograd a pass for each other row."""


class GradientField(Field):
    """ẋ = ∇F, so that the stable solutions are the local maxima of F."""

    def __init__(self, cost: Cost) -> None:
        self.cost, self.is_slow = cost, cost.is_slow

    def value(self, x: Array, beta: float) -> Array:
        return self.cost.gradient(x[None], beta)[0]

    def jacobian(self, x: Array, beta: float, along: Array | None = None) -> Array:
        if along is not None and not len(along):
            return along
        return self.cost.hessian(x[None], beta, along=along)[0]


class GivenField(Field):
    """`function` and `by_hand`, its Jacobian if known, take an x in the shape of `sample`."""

    def __init__(self, function: Any, by_hand: Any, sample: Array, beta: float) -> None:
        self.function, self.by_hand, self.shape = function, by_hand, sample.shape
        result = _tried("vector field", function, sample, beta)
        self.uses_jax = type(result).__module__.startswith("jax")
        self.is_slow = by_hand is None and not self.uses_jax
        if self.uses_jax:
            use_double_precision()
        _require_numbers("vector field", function, sample, beta, sample.size)
        if by_hand is not None:
            _require_numbers("Jacobian", by_hand, sample, beta, sample.size**2)

    def _flat(self, x: Any, beta: Any) -> Any:
        return self.function(x.reshape(self.shape), beta)

    @cached_property
    def _compiled(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        import jax

        use_double_precision()
        return jax.jit(self._flat), jax.jit(jax.jacfwd(self._flat))

    def value(self, x: Array, beta: float) -> Array:
        # A copy, since a field written for an integrator may well change its argument.
        evaluate = self._compiled[0] if self.uses_jax and self.by_hand is None else self._flat
        return np.asarray(evaluate(x.copy(), float(beta)), dtype=float).ravel()

    def jacobian(self, x: Array, beta: float, along: Array | None = None) -> Array:
        if self.by_hand is not None:
            matrix = self.by_hand(x.reshape(self.shape).copy(), beta)
        else:
            try:
                if not self.uses_jax:
                    return self._autograd(x, beta, np.eye(len(x)) if along is None else along)
                matrix = self._compiled[1](x, float(beta))
            except Exception as error:
                advice = remedy(error).replace("`gradient` and `hessian`", "`jacobian`")
                raise InputError(
                    f"autodiff cannot follow the vector field ({failure(error)}). {advice}"
                ) from error
        matrix = np.asarray(matrix, dtype=float).reshape(len(x), len(x))
        return matrix if along is None else along @ matrix

    def _autograd(self, x: Array, beta: float, along: Array) -> Array:
        import autograd.numpy as anp
        from autograd import make_vjp

        def flat(x: Any) -> Any:
            result = self._flat(x, beta)
            return anp.ravel(anp.array(result) if isinstance(result, list | tuple) else result)

        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pull, value = make_vjp(flat)(x)
            # Plain numpy hides autograd's values in an array of objects, with a zero derivative.
            if value.dtype == object:
                raise TypeError("it builds its result with plain numpy")
            return np.array([pull(row) for row in along], dtype=float).reshape(along.shape)

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "_compiled"}


def _tried(what: str, function: Any, sample: Array, beta: float) -> Any:
    try:
        with np.errstate(all="ignore"):
            return function(sample.copy(), beta)
    except Exception as error:
        raise InputError(
            f"the {what} must be a function of (x, beta), "
            f"but fails on an x of shape {sample.shape}: {failure(error)}"
        ) from error


def _require_numbers(what: str, function: Any, sample: Array, beta: float, count: int) -> None:
    result = _tried(what, lambda *arguments: np.asarray(function(*arguments)), sample, beta)
    if result.size != count or result.dtype.kind not in "fi":
        raise InputError(
            f"the {what} must give {count} real numbers for an x of shape {sample.shape}, "
            f"but gave an array of {result.dtype} of shape {result.shape}"
        )
    if result.dtype.kind == "f" and result.dtype.itemsize < 8:
        raise InputError(f"the {what} is computed in {result.dtype}, too coarse to trace with")
    if not np.isfinite(result).all():
        raise InputError(f"the {what} is not finite at the start, where β = {beta:g}")
