"""The clustering costs in the original variables q, sharing no code with contsym.

q is N × K with columns that sum to 1. Hessians are scaled by √(q/w) on both sides, which keeps
their inertia and makes them well conditioned however small q gets. Zeros of q are held fixed, so
an index is counted on the face.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax, xlogy


class Cost:
    """F = Σ_ν g(q[ν]) + β·d(q[ν]), where G is H(T|Y), or −I(Y;T) if `homogeneous`.

    A subclass gives, in nats, `relevance` (d), `scores` (∇d / w) and `factor` (R with RᵀR = d²d).
    """

    def __init__(self, weights, nats_per_unit, homogeneous):
        self.weights, self.unit, self.homogeneous = weights, nats_per_unit, homogeneous

    def G(self, q):
        masses = q @ self.weights
        entropy = -(xlogy(q, q) @ self.weights).sum()
        return (entropy + self.homogeneous * xlogy(masses, masses).sum()) / self.unit

    def D(self, q):
        return sum(self.relevance(row) for row in q) / self.unit

    def F(self, q, beta):
        return self.G(q) + beta * self.D(q)

    def logits(self, q, beta):
        """At a stationary point, q is the softmax of these over the classes."""
        scores = beta * np.array([self.scores(row) for row in q])
        return scores + self.homogeneous * np.log(q @ self.weights)[:, None]

    def gradient(self, q, beta):
        constant = 0 if self.homogeneous else 1
        return self.weights * (self.logits(q, beta) - np.log(q) - constant) / self.unit

    def scale(self, q):
        return np.sqrt(q / self.weights)

    def block(self, row, beta):
        """The scaled Hessian of one class's term."""
        scale = self.scale(row)
        factor, mass_factor = self.factor(row) * scale, self.weights * scale
        block = beta * factor.T @ factor - np.eye(len(row))
        if self.homogeneous:
            block += np.outer(mass_factor, mass_factor) / (self.weights @ row)
        return block / self.unit


class TableCost(Cost):
    """D = I(X;T) in bits: `id`, or `ib` if `homogeneous`."""

    def __init__(self, table, homogeneous=False):
        self.joint = np.asarray(table, dtype=float) / np.sum(table)
        super().__init__(self.joint.sum(axis=0), np.log(2), homogeneous)
        self.marginal = self.joint.sum(axis=1)

    def relevance(self, row):
        shares = self.joint @ row
        mass = shares.sum()
        return (xlogy(shares, shares) - xlogy(shares, self.marginal * mass)).sum()

    def scores(self, row):
        shares = self.joint @ row
        ratios = shares / (self.marginal * shares.sum())
        return xlogy(self.joint, ratios[:, None]).sum(axis=0) / self.weights

    def factor(self, row):
        shares = self.joint @ row
        held = shares > 0
        centred = self.joint[held] - np.outer(shares[held] / shares.sum(), self.weights)
        return centred / np.sqrt(shares[held])[:, None]


class PointCost(Cost):
    """D = −E‖y − centroid‖² in nats: `da`, or `da-mass` if `homogeneous`."""

    def __init__(self, points, weights=None, homogeneous=False):
        self.points = np.asarray(points, dtype=float).reshape(len(points), -1)
        weights = np.ones(len(points)) if weights is None else np.asarray(weights, dtype=float)
        super().__init__(weights / weights.sum(), 1.0, homogeneous)

    def offsets(self, row):
        return self.points - np.average(self.points, axis=0, weights=self.weights * row)

    def relevance(self, row):
        return (self.weights * row) @ self.scores(row)

    def scores(self, row):
        return -(self.offsets(row) ** 2).sum(axis=1)

    def factor(self, row):
        return self.offsets(row).T * self.weights * np.sqrt(2 / (self.weights @ row))


def residual(cost, q, beta):
    """The largest change of q under one fixed-point iteration: 0 at a stationary point."""
    return abs(softmax(cost.logits(q, beta), axis=0) - q).max()


def hessian(cost, q, beta):
    """The scaled NK × NK Hessian of F."""
    return block_diag(*(cost.block(row, beta) for row in q))


def constraints(q):
    """The K × NK Jacobian of the column sums in the scaled variables, with orthonormal rows."""
    return np.hstack([np.diag(np.sqrt(row)) for row in q])


def lagrangian_hessian(cost, q, beta):
    """On all NK + K unknowns. Multiply the first NK entries of a vector by `cost.scale(q)`."""
    normals = constraints(q)
    corner = np.zeros((len(normals),) * 2)
    return np.block([[hessian(cost, q, beta), normals.T], [normals, corner]])


def spectrum(cost, q, beta, hold_D=False):
    """Eigenvalues on the constraint space, largest first; `hold_D` restricts it to ker J₂."""
    normals = constraints(q)
    if hold_D:
        scores = np.where(q > 0, [cost.scores(row) for row in q], 0.0)
        normals = np.vstack([normals, (cost.weights * scores * cost.scale(q)).ravel()])
    basis = np.linalg.qr(normals.T, mode="complete")[0][:, len(normals) :]
    return np.linalg.eigvalsh(basis.T @ hessian(cost, q, beta) @ basis)[::-1]


def index(cost, q, beta, hold_D=False):
    """The number of unstable directions. For a homogeneous cost, give the living clusters only."""
    return int((spectrum(cost, q, beta, hold_D) > 0).sum())


def newton(cost, q, beta):
    """The stationary point near a positive q, or None if Newton's method does not converge."""
    for _ in range(60):
        gradient = cost.gradient(q, beta)
        gradient -= (q * gradient).sum(axis=0)
        right = np.r_[(gradient * cost.scale(q)).ravel(), np.zeros(q.shape[1])]
        step = -np.linalg.solve(lagrangian_hessian(cost, q, beta), right)[: q.size]
        change = step.reshape(q.shape) / np.sqrt(q * cost.weights)
        q = softmax(np.log(q) + change / max(1.0, abs(change * q).max() / 0.2), axis=0)
        if not np.all(q > 0):
            return None
        if abs(change * q).max() < 1e-12:
            return q
    return None
