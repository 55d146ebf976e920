"""Deterministic annealing of points, plain and mass-constrained, in the fast form.

A class's statistics are a = (m, s): its mass, then its first moment about the mean of the data.
"""

import numpy as np

import contsym


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"da": deterministic_annealing, "da-mass": mass_constrained_annealing}


def deterministic_annealing(points: contsym.Points, classes: int) -> contsym.Problem:
    """Deterministic annealing: H(T|Y) − β·E‖y − centroid‖², in nats."""
    return _annealing(points, classes, homogeneous=False)


def mass_constrained_annealing(
    points: contsym.Points, classes: int | None = None
) -> contsym.Problem:
    """Mass-constrained annealing: −I(Y;T) − β·E‖y − centroid‖², in nats."""
    return _annealing(points, classes, homogeneous=True)


def _annealing(points: contsym.Points, classes: int | None, homogeneous: bool) -> contsym.Problem:
    weights = points.weights
    # Subtracting a point first makes a constant coordinate exactly zero, whatever its size.
    origin = points.coordinates[weights.argmax()]
    offsets = points.coordinates - origin
    shift = weights @ offsets
    offsets -= shift
    reach = abs(offsets).max() or 1.0
    if not 1e-60 < reach < 1e60:
        raise contsym.InputError(f"the points spread over {reach:.3g}: rescale them nearer to 1")
    # K points span at most K dimensions.
    is_wide = offsets.shape[1] > len(offsets)
    spanned = np.transpose(np.linalg.qr(offsets.T, "r")) if is_wide else offsets
    covariance = (spanned.T * weights) @ spanned
    variance = np.trace(covariance)
    first_split = 0.5 / np.linalg.eigvalsh(covariance)[-1] if variance else 1.0

    def centroids(q: np.ndarray, beta: float) -> np.ndarray:
        """A row per class, without the spare classes that end the q of a homogeneous cost."""
        masses = np.trim_zeros(q @ weights, "b")
        moments = (q[: len(masses)] * weights) @ offsets
        return origin + (shift + moments / np.where(masses > 0, masses, 1.0)[:, None])

    return contsym.entropic(
        weights,
        np.vstack([weights, spanned.T * weights / np.sqrt(variance or 1.0)]),
        g=_mass_term(float(homogeneous)),
        d=_negative_distortion(variance),
        classes=classes,
        homogeneous=homogeneous,
        beta_scale=first_split,
        beta_max=10 * first_split,
        data=points,
        features={"centroids": centroids},
    )


def _negative_distortion(variance: float) -> contsym.Function:
    """variance·(|s|²/m − m), for points scaled to unit variance."""

    def value(a: np.ndarray) -> np.ndarray:
        return variance * (np.sum(a[..., 1:] * _centroid(a), axis=-1) - a[..., 0])

    def gradient(a: np.ndarray) -> np.ndarray:
        centroid = _centroid(a)
        by_mass = -1 - np.sum(centroid**2, axis=-1, keepdims=True)
        return variance * np.concatenate([by_mass, 2 * centroid], axis=-1)

    def hessian(a: np.ndarray) -> np.ndarray:
        # A change v in the statistics moves the centroid by moves @ v / m.
        axes = np.eye(a.shape[-1])
        moves = axes[1:] - _centroid(a)[..., None] * axes[0]
        return 2 * variance * (moves.mT @ moves) / a[..., :1, None]

    def third(a: np.ndarray, v: np.ndarray) -> np.ndarray:
        centroid, growth = _centroid(a), v[0] / a[0]
        move = (v[1:] - centroid * v[0]) / a[0]
        by_mass = 2 * growth * move @ centroid - move @ move
        return 2 * variance * np.append(by_mass, -2 * growth * move)

    def fourth(a: np.ndarray, v: np.ndarray) -> float:
        return -4 * v[0] / a[0] * third(a, v) @ v

    return contsym.Function(
        value, gradient=gradient, hessian=hessian, third=third, fourth=fourth, batched=True
    )


def _mass_term(factor: float) -> contsym.Function:
    """factor·m ln m, which turns H(T|Y) into −I(Y;T)."""

    def mass_axis(a: np.ndarray) -> np.ndarray:
        return factor * (np.arange(a.shape[-1]) == 0)

    return contsym.Function(
        lambda a: factor * a[..., 0] * np.log(a[..., 0]),
        gradient=lambda a: mass_axis(a) * (np.log(a[..., :1]) + 1),
        hessian=lambda a: np.diag(mass_axis(a)) / a[..., :1, None],
        third=lambda a, v: -mass_axis(a) * (v[0] / a[0]) ** 2,
        fourth=lambda a, v: 2 * factor * v[0] * (v[0] / a[0]) ** 3,
        batched=True,
    )


def _centroid(a: np.ndarray) -> np.ndarray:
    return a[..., 1:] / a[..., :1]
