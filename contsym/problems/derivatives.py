"""A user's function with its derivatives: those given by hand, and the rest by autodiff."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from attrs import define, field

from contsym.arrays import Array
from contsym.errors import InputError

_AUTODIFF_ADVICE = (
    "Write it with `import autograd.numpy as np` (or jax.numpy) throughout, without the math "
    "module, float(), scipy or assignment into arrays; or give `gradient` and `hessian` by hand."
)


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
    """Every derivative of a `Function`, for flat arrays x stacked along a first axis."""

    def __init__(self, function: Function, sample: Array, beta: float | None) -> None:
        """`sample` is a typical x in the shape that the function takes; `beta` None means no β."""
        self.function, self.sample = function, sample
        self._sample_arguments = () if beta is None else (beta,)
        try:
            with np.errstate(all="ignore"):
                result = function.value(sample, *self._sample_arguments)
        except Exception as error:
            raise InputError(
                f"the cost fails on an array of shape {sample.shape}: "
                f"{type(error).__name__}: {error}"
            ) from error
        if np.shape(result) != () or not np.isfinite(result):
            raise InputError(f"the cost must give one finite number, but gave {result!r}")
        self.backend = "jax" if type(result).__module__.startswith("jax") else "autograd"

    @property
    def is_slow(self) -> bool:
        return self.backend == "autograd" and self.function.hessian is None

    def value(self, xs: Array, *beta: float) -> Array:
        return self._each("value", xs, beta)

    def gradient(self, xs: Array, *beta: float) -> Array:
        return self._each("gradient", xs, beta).reshape(xs.shape)

    def hessian(self, xs: Array, *beta: float) -> Array:
        return self._each("hessian", xs, beta).reshape(*xs.shape, -1)

    def slope(self, xs: Array, beta: float) -> Array:
        if self.function.slope is None and self.function.gradient is not None:
            return _beta_derivative(self.value, xs, beta)
        return self._each("slope", xs, (beta,))

    def mixed(self, xs: Array, beta: float) -> Array:
        if self.function.mixed is None and self.function.gradient is not None:
            return _beta_derivative(self.gradient, xs, beta)
        return self._each("mixed", xs, (beta,)).reshape(xs.shape)

    def third(self, x: Array, v: Array, *beta: float) -> Array:
        return self._each("third", x[None], (*beta, v.reshape(self.sample.shape))).ravel()

    def fourth(self, x: Array, v: Array, *beta: float) -> float:
        return float(self._each("fourth", x[None], (*beta, v.reshape(self.sample.shape)))[0])

    def _each(self, name: str, xs: Array, arguments: tuple[Any, ...]) -> Array:
        shaped = xs.reshape(-1, *self.sample.shape)
        by_hand = getattr(self.function, name)
        if by_hand is not None and not (name == "value" and self.backend == "jax"):
            if self.function.batched and name in ("value", "gradient", "hessian"):
                return np.asarray(by_hand(shaped, *arguments))
            return np.array([by_hand(x, *arguments) for x in shaped], dtype=float)
        derivative = self._automatic[name]
        try:
            return np.array([derivative(x, *arguments) for x in shaped], dtype=float)
        except Exception as error:
            raise InputError(
                f"autodiff cannot follow the cost to get its `{name}` "
                f"({type(error).__name__}: {str(error).splitlines()[0]}). {_AUTODIFF_ADVICE}"
            ) from error

    @cached_property
    def _automatic(self) -> dict[str, Callable[..., Any]]:
        grad, hessian, compile_ = self._jax() if self.backend == "jax" else _autograd()
        value = self.function.value

        def along(order: int) -> Callable[..., Any]:
            def derivative(x: Any, *arguments: Any) -> Any:
                *beta, v = arguments

                def on_line(t: Any) -> Any:
                    return value(x + t * v, *beta)

                for _ in range(order):
                    on_line = grad(on_line)
                return on_line(0.0)

            return derivative

        derivatives = {
            "value": value,
            "gradient": grad(value),
            "hessian": hessian(value),
            "slope": grad(value, 1),
            "mixed": grad(grad(value, 1)),
            "third": grad(along(2)),
            "fourth": along(4),
        }
        return {name: compile_(derivative) for name, derivative in derivatives.items()}

    def _jax(self) -> tuple[Any, Any, Any]:
        import jax

        jax.config.update("jax_enable_x64", True)
        traced = jax.make_jaxpr(self.function.value)(self.sample, *self._sample_arguments)
        if any(getattr(constant, "dtype", None) == np.float32 for constant in traced.consts):
            raise InputError(
                "the cost holds single-precision jax arrays: keep its constants as numpy arrays, "
                'or call jax.config.update("jax_enable_x64", True) before making them'
            )
        return jax.grad, jax.hessian, jax.jit

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "_automatic"}


class LinearCost(Cost):
    """g + β·d, from the two terms."""

    def __init__(self, g: Function, d: Function, sample: Array) -> None:
        self.sample = sample
        self.terms = Cost(g, sample, None), Cost(d, sample, None)

    @property
    def is_slow(self) -> bool:
        return any(term.is_slow for term in self.terms)

    def slope(self, xs: Array, beta: float) -> Array:
        return self.terms[1].value(xs)

    def mixed(self, xs: Array, beta: float) -> Array:
        return self.terms[1].gradient(xs)

    def _each(self, name: str, xs: Array, arguments: tuple[Any, ...]) -> Array:
        g, d = (term._each(name, xs, arguments[1:]) for term in self.terms)
        return g + arguments[0] * d


def make_cost(f: Any, g: Any, d: Any, sample: Array, beta: float, **by_hand: Any) -> Cost:
    """The cost stated as f(x, β), or as the pair g(x) and d(x)."""
    by_hand = {name: given for name, given in by_hand.items() if given is not None}
    if (f is None) == (g is None) or (g is None) != (d is None):
        raise InputError("give the cost either as one function of (q, beta) or as the pair g and d")
    if by_hand and (f is None or isinstance(f, Function)):
        raise InputError(f"put {', '.join(by_hand)} into the contsym.Function that they belong to")
    if f is not None:
        return Cost(_as_function(f, **by_hand), sample, beta)
    return LinearCost(_as_function(g), _as_function(d), sample)


def _as_function(given: Any, **by_hand: Any) -> Function:
    if isinstance(given, Function):
        return given
    if not callable(given):
        raise InputError(f"the cost must be a function, not {type(given).__name__}")
    return Function(given, **by_hand)


def _autograd() -> tuple[Any, Any, Any]:
    import warnings

    import autograd

    def quietly(derivative: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            # A derivative that is exactly zero is nothing to warn of.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                return derivative(*arguments)

        return call

    return autograd.grad, autograd.hessian, quietly


def _beta_derivative(function: Callable[[Array, float], Array], xs: Array, beta: float) -> Array:
    """Differences spare hand-written numpy code from autodiff. Exact up to fourth degree in β."""
    step = 1e-3 * abs(beta) or 1e-3
    near, far = (function(xs, beta + h) - function(xs, beta - h) for h in (step, 2 * step))
    return (8 * near - far) / (12 * step)
