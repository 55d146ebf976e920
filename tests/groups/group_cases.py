"""Groups and polynomial fields. The fields act along the last axis, on real or complex x."""

import numpy as np
from many_starts import jacobians

import contsym

QUATERNIONS = [np.kron(np.eye(2), [[0, -1], [1, 0]]), np.kron([[0, -1], [1, 0]], np.diag([1, -1]))]


def symmetric(n):
    return contsym.generated([[1, 0, *range(2, n)], [*range(1, n), 0]])


def signed_permutations(n):
    return contsym.generated([*symmetric(n).generators.values(), np.diag([-1] + [1] * (n - 1))])


def total(x):
    return x.sum(axis=-1, keepdims=True)


def speciation(x, beta):
    return beta * x + x**2 - x**3 - total(x)


def cubic(x, beta):
    return beta * x - x**3 - 0.3 * x * total(x**2)


def ring(square=0.4, coupling=0.3, drift=0.0):
    def field(x, beta):
        left, right = np.roll(x, 1, axis=-1), np.roll(x, -1, axis=-1)
        neighbours = coupling * (left - 2 * x + right) + drift * (left - right)
        return beta * x + square * x**2 - x**3 + neighbours

    return field


def planar(n, twist=0.0):
    """ż = (β − |z|² − |z|^n)z + (0.3 + i·twist)·conj(z)^(n − 1), for even powers of |z|."""

    def field(x, beta):
        u, v = x[..., 0], x[..., 1]
        real, imaginary = 0.3, twist
        for _ in range(n - 1):
            real, imaginary = real * u + imaginary * v, imaginary * u - real * v
        growth = beta - (u * u + v * v) - (u * u + v * v) ** (n // 2)
        return np.stack([growth * u + real, growth * v + imaginary], axis=-1)

    return field


def stated(field, group, size):
    """From x = 0 at β = −1, with an exact Jacobian that is quicker than autograd's."""
    return contsym.equivariant(
        field,
        group,
        np.zeros(size),
        jacobian=lambda x, beta: jacobians(field, x[None], beta)[0],
        beta_start=-1.0,
    )
