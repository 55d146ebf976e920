"""The two autodiff backends. Each gives all that one task needs in one pass.

They take flat arrays x stacked along a first axis. `along` holds directions as rows, and limits a
Hessian H to the product `along @ H`.
"""

from __future__ import annotations

import sys
import uuid
import warnings
from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial
from numbers import Real
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.errors import InputError
from contsym.problems import advice

# A number from a flat x and β.
Value = Callable[[Any, Any], Any]
# Up to this many variables, optimising a program takes longer than all its runs in a trace.
_SMALL = 128


class Autograd:
    name = "autograd"

    def __init__(self, value: Value, size: int) -> None:
        self.value, self.size = value, size

    def first_order(self, beta: float, xs: Array) -> tuple[Array, Array, Array]:
        """The value, its β-derivative and the gradient."""
        from autograd import value_and_grad

        with _quiet():
            rows = [value_and_grad(self.value, (0, 1))(x, beta) for x in xs]
        return _stacked((value, slope, gradient) for value, (gradient, slope) in rows)

    def gradient(self, beta: float, xs: Array) -> Array:
        from autograd import grad

        with _quiet():
            return np.array([grad(self.value)(x, beta) for x in xs], dtype=float)

    def mixed(self, beta: float, xs: Array) -> Array:
        from autograd import grad

        with _quiet():
            return np.array([grad(grad(self.value, 1))(x, beta) for x in xs], dtype=float)

    def second_order(self, beta: float, xs: Array, along: Array | None) -> tuple[Array, Array, Any]:
        """The gradient and the Hessian from one recording. The mixed derivative needs another."""
        from autograd import grad, make_vjp

        directions = np.eye(self.size) if along is None else along
        with _quiet():
            recordings = (make_vjp(grad(self.value))(x, beta) for x in xs)
            gradients, hessians = _stacked(
                (gradient, [times_hessian(v) for v in directions])
                for times_hessian, gradient in recordings
            )
        return gradients, hessians, None

    def higher(self, beta: float, x: Array, v: Array) -> tuple[Array, float]:
        from autograd import grad

        with _quiet():
            return _higher(grad, self.value)(x, v, beta)


class Jax:
    """Stacks are cut to one fixed height, because every new shape would be compiled afresh."""

    name = "jax"
    _last: tuple[Any, Any] = None, None

    def __init__(self, value: Value, size: int) -> None:
        self.value, self.size = value, size
        # Copies that travel to a worker and back share one compilation in each process.
        self._identity = uuid.uuid4()
        use_double_precision()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Jax) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __getstate__(self) -> dict[str, Any]:
        return {"value": self.value, "size": self.size, "_identity": self._identity}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        use_double_precision()

    @cached_property
    def _programs(self) -> dict[str, Callable[..., Any]]:
        return _compiled(self)

    def _run(self, name: str, height: int, xs: Array, *arguments: Any) -> Array:
        program = self._programs[name]
        padded = xs.take(np.arange(len(xs) + -len(xs) % height), axis=0, mode="clip")
        batches = [program(batch, *arguments) for batch in padded.reshape(-1, height, self.size)]
        return np.concatenate([np.asarray(batch) for batch in batches])[: len(xs)]

    def _first(self, beta: float, xs: Array) -> Array:
        """The last result is kept, since the value and the gradient are often asked for in turn."""
        key, last = (beta, xs.tobytes()), self._last
        if last[0] != key:
            height = max(min(1024 // self.size, 32), 1)
            last = self._last = key, self._run("first", height, xs, beta)
        return last[1].copy()

    def first_order(self, beta: float, xs: Array) -> tuple[Array, Array, Array]:
        packed = self._first(beta, xs)
        return packed[:, 0, -1], packed[:, 1, -1], packed[:, 0, :-1]

    def gradient(self, beta: float, xs: Array) -> Array:
        return self._first(beta, xs)[:, 0, :-1]

    def mixed(self, beta: float, xs: Array) -> Array:
        return self._first(beta, xs)[:, 1, :-1]

    def second_order(self, beta: float, xs: Array, along: Array | None) -> tuple[Array, Array, Any]:
        entries = self.size * (self.size if along is None else len(along))
        packed = self._run("second", max(min(4096 // entries, 4), 1), xs, beta, along)
        return packed[:, 0], packed[:, 2:], packed[:, 1]

    def higher(self, beta: float, x: Array, v: Array) -> tuple[Array, float]:
        return self._programs["higher"](x, v, beta)


def use_double_precision() -> None:
    import jax

    jax.config.update("jax_enable_x64", True)
    # Handing a program this short to another thread takes longer than running it.
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def backend_for(
    function: Callable[..., Any], sample: Array, beta: tuple[float, ...], name: str
) -> Autograd | Jax:
    """jax for a function that is written with it. Refuses one that gives no number at `sample`."""

    def value(x: Any, given_beta: Any) -> Any:
        shaped = x if sample.ndim == 1 else x.reshape(sample.shape)
        result = function(shaped, given_beta) if beta else function(shaped)
        if isinstance(result, int):
            return float(result)
        return result.sum() if getattr(result, "ndim", 0) else result

    try:
        with np.errstate(all="ignore"):
            result = _result(lambda: function(sample.copy(), *beta))
    except Exception as error:
        raise InputError(
            f"{name} fails when called with an array of shape {sample.shape}"
            f"{' and beta' if beta else ' alone'}: {advice.failure(error)}"
        ) from error
    uses_jax = type(result).__module__.startswith("jax")
    if uses_jax or isinstance(result, np.ndarray):
        if result.size != 1:
            raise InputError(
                f"{name} must give one number, not an array of shape {result.shape}: take its sum"
            )
        if uses_jax:
            return Jax(value, sample.size)
        result = result.item()
    if not isinstance(result, Real) or not np.isfinite(float(result)):
        where = f", where β = {beta[0]:g}" if beta else ""
        raise InputError(
            f"{name} must give a finite real number, but gave {result!s:.40} at the start{where}"
        )
    return Autograd(value, sample.size)


def _result(evaluate: Callable[[], Any]) -> Any:
    """For jax code only its shape, since a plain call would compile each operation."""
    jax = sys.modules.get("jax")
    if jax is None:
        return evaluate()
    results: list[Any] = []
    try:
        jax.eval_shape(lambda: results.append(evaluate()))
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError):
        return jax.ShapeDtypeStruct((), float)
    return results[0]


@lru_cache(maxsize=4)
def _compiled(backend: Jax) -> dict[str, Callable[..., Any]]:
    import jax
    import jax.numpy as jnp

    # The traces of a compiled function are shared among the three programs.
    value, size = jax.jit(backend.value), backend.size
    _require_double_precision(str(value.trace(np.ones(size), 1.0).jaxpr))

    def first(x: Any, beta: Any) -> Any:
        def packed(beta: Any) -> Any:
            number, gradient = jax.value_and_grad(value)(x, beta)
            return jnp.append(gradient, number)

        return jnp.stack(jax.jvp(packed, (beta,), (1.0,)))

    def second(x: Any, beta: Any, along: Any) -> Any:
        directions = jnp.eye(size) if along is None else along
        gradient, change = jax.linearize(jax.grad(value), x, beta)
        # The first direction is that of β alone.
        in_x, in_beta = jnp.pad(directions, [(1, 0), (0, 0)]), np.eye(1, len(directions) + 1)[0]
        return jnp.vstack([gradient, jax.vmap(change)(in_x, in_beta)])

    jit = partial(jax.jit, compiler_options=_quick_compiling() if size <= _SMALL else None)
    return {
        "first": jit(jax.vmap(first, (0, None))),
        "second": jit(jax.vmap(second, (0, None, None))),
        "higher": jit(_higher(jax.grad, value)),
    }


@cache
def _quick_compiling() -> dict[str, Any]:
    """XLA's options come and go between releases, and these change nothing but the speed."""
    import jax

    options: Any = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}
    try:
        jax.jit(lambda: None).lower().compile(options)
    except jax.errors.JaxRuntimeError:
        return {}
    return options


def _require_double_precision(program: str) -> None:
    if "f32[" in program or "f16[" in program:
        raise InputError(
            "the cost computes with single-precision arrays, too coarse to trace with. Keep its "
            'constants as numpy float64 arrays, or call jax.config.update("jax_enable_x64", True) '
            "before making any jax array"
        )


def _higher(grad: Callable[..., Any], value: Value) -> Callable[..., Any]:
    def both(x: Any, v: Any, beta: Any) -> tuple[Any, Any]:
        curvature = grad(grad(lambda t, x: value(x + t * v, beta)))
        return grad(curvature, 1)(0.0, x), grad(grad(curvature))(0.0, x)

    return both


def _quiet() -> Any:
    """A derivative that is exactly zero is nothing to warn of."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def _stacked(rows: Any) -> Any:
    return tuple(np.array(column, dtype=float) for column in zip(*rows))
