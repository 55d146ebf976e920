"""A user's function with its derivatives: those given by hand, and the rest by autodiff."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from attrs import define, field

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.problems import advice
from contsym.problems.autodiff import backend_for
from contsym.problems.differences import beta_derivative, directional

# How many indices of x each derivative has.
_RANKS = {"value": 0, "slope": 0, "fourth": 0, "gradient": 1, "mixed": 1, "third": 1, "hessian": 2}
BATCHED = ("value", "gradient", "hessian")
_ZEROS = 0.0, 0.0, 0.0


@define(eq=False, slots=False)
class Function:
    """A number that depends on an array x and on β, with any derivatives known by hand.

    `gradient` and `hessian` are in x. `third(x, β, v)` is the array d³f[v, v, ·] and
    `fourth(x, β, v)` the number d⁴f[v, v, v, v]. `slope` is ∂f/∂β and `mixed` is ∂gradient/∂β.
    As a term g or d of F = G + βD, each function leaves β out. With `batched`, the hand-written
    `value`, `gradient` and `hessian` also accept several x stacked along a first axis.
    """

    value: Callable[..., Any]
    gradient: Callable[..., Any] | None = field(default=None, kw_only=True)
    hessian: Callable[..., Any] | None = field(default=None, kw_only=True)
    third: Callable[..., Any] | None = field(default=None, kw_only=True)
    fourth: Callable[..., Any] | None = field(default=None, kw_only=True)
    slope: Callable[..., Any] | None = field(default=None, kw_only=True)
    mixed: Callable[..., Any] | None = field(default=None, kw_only=True)
    batched: bool = field(default=False, kw_only=True)


class Cost:
    """Every derivative of a `Function`, for flat arrays x stacked along a first axis.

    `first_order` and `second_order` cost about as much as one of the derivatives that they give.
    """

    def __init__(
        self, function: Function, sample: Array, beta: float | None, name: str = "the cost"
    ) -> None:
        """`sample` is a typical x in the shape that the function takes; `beta` None means no β."""
        self.function, self.sample, self.name = function, sample, name
        self.sample_beta: tuple[float, ...] = () if beta is None else (np.float64(beta),)
        self.autodiff = backend_for(function.value, sample, self.sample_beta, name)
        self.backend = self.autodiff.name

    @property
    def terms(self) -> tuple[Cost, ...]:
        """The user's functions that make up this cost."""
        return (self,)

    @property
    def is_slow(self) -> bool:
        return any(t.backend == "autograd" and t.function.hessian is None for t in self.terms)

    def is_differenced(self, name: str) -> bool:
        """Whether a derivative that was not given comes from differences of one that was."""
        if name in ("slope", "mixed"):
            return self.function.gradient is not None
        above_hessian = name in ("third", "fourth") and self.function.hessian is not None
        return above_hessian and not self._autodiff_follows

    def value(self, xs: Array, *beta: float) -> Array:
        if self.backend == "jax" and (self.function.gradient is None or self._autodiff_follows):
            return self._automatic(self.autodiff.first_order, beta, xs)[0]
        return self.by_hand("value", xs, *beta)

    def gradient(self, xs: Array, *beta: float) -> Array:
        if self.function.gradient is None:
            return self._automatic(self.autodiff.gradient, beta, xs)
        return self.by_hand("gradient", xs, *beta)

    def hessian(self, xs: Array, *beta: float, along: Array | None = None) -> Array:
        """With directions as the rows of `along`, only `along @ hessian`."""
        if self.function.hessian is None:
            return self._automatic(self.autodiff.second_order, beta, xs, along)[1]
        hessian = self.by_hand("hessian", xs, *beta)
        return hessian if along is None else along @ hessian

    def slope(self, xs: Array, beta: float) -> Array:
        if self.function.slope is not None:
            return self.by_hand("slope", xs, beta)
        if self.function.gradient is not None:
            return self._beta_derivative(self.value, xs, beta)
        return self._automatic(self.autodiff.first_order, (beta,), xs)[1]

    def mixed(self, xs: Array, beta: float) -> Array:
        if self.function.mixed is not None:
            return self.by_hand("mixed", xs, beta)
        if self.function.gradient is not None:
            return self._beta_derivative(self.gradient, xs, beta)
        return self._automatic(self.autodiff.mixed, (beta,), xs)

    def first_order(self, xs: Array, *beta: float) -> tuple[Array, Array, Array]:
        """The value, the slope and the gradient."""
        if self.function.gradient is None and self.function.slope is None:
            return self._automatic(self.autodiff.first_order, beta, xs)
        slope = self.slope(xs, *beta) if beta else np.zeros(len(xs))
        return self.value(xs, *beta), slope, self.gradient(xs, *beta)

    def second_order(
        self, xs: Array, *beta: float, along: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """The gradient, the Hessian (or `along @ hessian`) and the mixed derivative."""
        function, mixed = self.function, None
        if function.gradient is None and function.hessian is None:
            gradient, hessian, mixed = self._automatic(self.autodiff.second_order, beta, xs, along)
        else:
            gradient, hessian = self.gradient(xs, *beta), self.hessian(xs, *beta, along=along)
        if mixed is None or function.mixed is not None:
            mixed = self.mixed(xs, *beta) if beta else np.zeros(xs.shape)
        return gradient, hessian, mixed

    def third(self, x: Array, v: Array, *beta: float) -> Array:
        if self.function.third is not None:
            return self.by_hand("third", x[None], *beta, v.reshape(self.sample.shape))[0]
        if not self.is_differenced("third"):
            return np.asarray(self._automatic(self.autodiff.higher, beta, x, v)[0], dtype=float)
        return directional(lambda xs: self.hessian(xs, *beta) @ v, x, v)

    def fourth(self, x: Array, v: Array, *beta: float) -> float:
        if self.function.fourth is not None:
            return self.by_hand("fourth", x[None], *beta, v.reshape(self.sample.shape)).item()
        if not self.is_differenced("fourth"):
            return float(self._automatic(self.autodiff.higher, beta, x, v)[1])
        return directional(lambda xs: [self.third(y, v, *beta) @ v for y in xs], x, v).item()

    def by_hand(self, name: str, xs: Array, *arguments: Any) -> Array:
        """A hand-written function at each x. Copies guard against one that reuses its arrays."""
        function, shaped = getattr(self.function, name), xs.reshape(-1, *self.sample.shape).copy()
        try:
            if self.function.batched and name in BATCHED:
                results = np.array(function(shaped, *arguments), dtype=float)
            else:
                results = np.array([np.array(function(x, *arguments), float) for x in shaped])
        except Exception as error:
            raise InputError(f"the {name} of {self.name} fails: {advice.failure(error)}") from error
        if results.size != len(shaped) * self.sample.size ** _RANKS[name]:
            raise InputError(
                f"the {name} of {self.name} must have the shape {self.sample.shape * _RANKS[name]} "
                f"for each x, but {len(shaped)} stacked results have the shape {results.shape}"
            )
        return results.reshape(-1, *(self.sample.size,) * _RANKS[name])

    def _automatic(self, method: Callable[..., Any], beta: tuple[float, ...], *arrays: Any) -> Any:
        try:
            return method(np.float64(beta[0] if beta else 0), *arrays)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{self.backend} cannot follow {self.name} ({advice.failure(error)}). "
                f"{advice.remedy(error)}"
            ) from error

    @cached_property
    def _typical(self) -> Array:
        """An x without the cancellations of a symmetric sample."""
        return self.sample.ravel() * np.random.default_rng(0).uniform(0.7, 1, (1, self.sample.size))

    @cached_property
    def _autodiff_follows(self) -> bool:
        """Derivatives by hand may be there because it does not: the code is plain numpy."""
        beta = tuple(start + 0.37 for start in self.sample_beta)
        try:
            automatic = self._automatic(self.autodiff.gradient, beta, self._typical)
        except InputError:
            return False
        return _agree(automatic, self.gradient(self._typical, *beta), 1e-9)

    @cached_property
    def _is_linear_in_beta(self) -> bool:
        rises = np.array([0.0, 1e-3, 0.61, 1e3])
        try:
            with np.errstate(all="ignore"):
                gradients = [self.gradient(self._typical, self.sample_beta[0] + r) for r in rises]
                values = [self.value(self._typical, self.sample_beta[0] + r) for r in rises]
        except InputError:
            return False
        return all(
            _agree(at[k], at[0] + (at[-1] - at[0]) * (rises[k] / rises[-1]), 1e-12)
            for at in (gradients, values)
            for k in (1, 2)
        )

    def _beta_derivative(self, function: Callable[..., Array], xs: Array, beta: float) -> Array:
        """Differences spare hand-written numpy code from autodiff."""
        if self._is_linear_in_beta and 0 <= beta - self.sample_beta[0] <= 500:
            step = max(beta - self.sample_beta[0], 1.0)
            return (function(xs, beta + step) - function(xs, beta)) / step
        return beta_derivative(function, xs, beta)


class LinearCost(Cost):
    """g + β·d, from the two terms. Without g, only β·d."""

    def __init__(self, g: Function | None, d: Function, sample: Array) -> None:
        self.sample, self.name = sample, "the cost"
        self.g = g and Cost(g, sample, None, "the term g")
        self.d = Cost(d, sample, None, "the term d")

    @property
    def terms(self) -> tuple[Cost, ...]:
        return (self.g, self.d) if self.g else (self.d,)

    def _sum(self, beta: tuple[float, ...], of: Callable[[Cost], Any]) -> Any:
        return beta[0] * of(self.d) + (of(self.g) if self.g else 0.0)

    def value(self, xs: Array, *beta: float) -> Array:
        return self._sum(beta, lambda term: term.value(xs))

    def gradient(self, xs: Array, *beta: float) -> Array:
        return self._sum(beta, lambda term: term.gradient(xs))

    def hessian(self, xs: Array, *beta: float, along: Array | None = None) -> Array:
        return self._sum(beta, lambda term: term.hessian(xs, along=along))

    def slope(self, xs: Array, beta: float) -> Array:
        return self.d.value(xs)

    def mixed(self, xs: Array, beta: float) -> Array:
        return self.d.gradient(xs)

    def first_order(self, xs: Array, *beta: float) -> tuple[Array, Array, Array]:
        g, d = self.g.first_order(xs) if self.g else _ZEROS, self.d.first_order(xs)
        return g[0] + beta[0] * d[0], d[0], g[2] + beta[0] * d[2]

    def second_order(
        self, xs: Array, *beta: float, along: Array | None = None
    ) -> tuple[Array, Array, Array]:
        g = self.g.second_order(xs, along=along) if self.g else _ZEROS
        d = self.d.second_order(xs, along=along)
        return g[0] + beta[0] * d[0], g[1] + beta[0] * d[1], d[0]

    def third(self, x: Array, v: Array, *beta: float) -> Array:
        return self._sum(beta, lambda term: term.third(x, v))

    def fourth(self, x: Array, v: Array, *beta: float) -> float:
        return self._sum(beta, lambda term: term.fourth(x, v))


def make_cost(f: Any, g: Any, d: Any, sample: Array, beta: float, **by_hand: Any) -> Cost:
    """The cost stated as f(x, β), or as the pair g(x) and d(x), of which g may be left out."""
    by_hand = {name: given for name, given in by_hand.items() if given is not None}
    if (f is None) == (d is None) or (f is not None and g is not None):
        raise InputError("give the cost either as one function of (q, beta) or as the pair g and d")
    if by_hand and (f is None or isinstance(f, Function)):
        raise InputError(f"put {', '.join(by_hand)} into the contsym.Function that they belong to")
    if f is not None:
        return Cost(_as_function(f, **by_hand), sample, beta)
    return LinearCost(None if g is None else _as_function(g), _as_function(d), sample)


def _as_function(given: Any, **by_hand: Any) -> Function:
    if isinstance(given, Function):
        return given
    if not callable(given):
        raise InputError(f"the cost must be a function, not {type(given).__name__}")
    return Function(given, **by_hand)


def _agree(first: Array, second: Array, tolerance: float) -> bool:
    return bool(abs(first - second).max() <= tolerance * abs(second).max())
