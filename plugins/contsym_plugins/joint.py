"""Joint quantization: cluster the rows and the columns of a table at once."""

from typing import Annotated

import numpy as np
from scipy import sparse
from scipy.special import entr

import contsym

_BITS = 1 / np.log(2)
# Keeps the logarithm of an empty pair of classes finite.
_TINY = 1e-300
_MOST_UNKNOWNS = 6000


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"joint": joint_quantization}


def joint_quantization(
    table: contsym.Table,
    classes: int,
    *,
    stimulus_classes: Annotated[int | None, "M, the classes of X (the rows); N if left out"] = None,
) -> contsym.Problem:
    """Joint quantization: H(S|X) + H(T|Y) + β·I(S;T), in bits."""
    rows = classes if stimulus_classes is None else stimulus_classes
    if stimulus_classes is not None and stimulus_classes < 1:
        raise contsym.InputError(f"stimulus_classes must be at least 1, not {stimulus_classes}")
    if (unknowns := (rows + classes) * max(table.joint.shape)) > _MOST_UNKNOWNS:
        raise contsym.InputError(
            f"joint works with a dense Hessian, and (M + N) × the longer side of the table is "
            f"{unknowns:,}, above the limit of {_MOST_UNKNOWNS:,}: pool rows or columns first"
        )
    terms = Terms(sparse.csr_array(table.joint).toarray(), rows)
    p, p_x, p_y = terms.p, terms.p_x, terms.p_y
    correlations = np.linalg.svd(p / np.sqrt(np.outer(p_x, p_y)), compute_uv=False)[1:]
    strongest = correlations.max(initial=0.0)
    return contsym.invariant(
        g=contsym.Function(
            terms.entropy, gradient=terms.entropy_gradient, hessian=terms.entropy_hessian
        ),
        d=contsym.Function(
            terms.information,
            gradient=terms.information_gradient,
            hessian=terms.information_hessian,
        ),
        size=p.shape,
        classes=(rows, classes),
        units="bits",
        data=table,
        beta_scale=2 / strongest**2 if strongest > 1e-6 else 2.0,
        observables={
            "I(S;T)": lambda q, beta: max(_information(q[0] @ p @ q[1].T), 0.0),
            "I(X;S)": lambda q, beta: max(_information(q[0] * p_x), 0.0),
            "I(Y;T)": lambda q, beta: max(_information(q[1] * p_y), 0.0),
        },
        features={"class_table": lambda q, beta: q[0] @ p @ q[1].T},
    )


class Terms:
    """q holds the `rows` classes q(s|x) above those of q(t|y), padded to one width."""

    def __init__(self, p: np.ndarray, rows: int) -> None:
        self.p, self.p_x, self.p_y = p, p.sum(axis=1), p.sum(axis=0)
        self.s, self.t = np.s_[:rows, : p.shape[0]], np.s_[rows:, : p.shape[1]]

    def _weights(self, q: np.ndarray) -> np.ndarray:
        weights = np.zeros(q.shape)
        weights[self.s], weights[self.t] = self.p_x, self.p_y
        return _BITS * weights

    def entropy(self, q: np.ndarray) -> float:
        return float(np.vdot(self._weights(q), entr(q)))

    def entropy_gradient(self, q: np.ndarray) -> np.ndarray:
        return -self._weights(q) * (np.log(q) + 1)

    def entropy_hessian(self, q: np.ndarray) -> np.ndarray:
        return np.diag((-self._weights(q) / q).ravel())

    def information(self, q: np.ndarray) -> float:
        return _information(q[self.s] @ self.p @ q[self.t].T)

    def _pairs(self, q: np.ndarray) -> tuple[np.ndarray, ...]:
        """p(s, y), p(t, x), p(s, t), and the derivative of I(S;T) in each p(s, t)."""
        with_y, with_x = q[self.s] @ self.p, q[self.t] @ self.p.T
        pairs = with_y @ q[self.t].T + _TINY
        slopes = np.log(pairs / pairs.sum(axis=0)) - np.log(pairs.sum(axis=1))[:, None] - 1
        return with_y, with_x, pairs, slopes

    def information_gradient(self, q: np.ndarray) -> np.ndarray:
        with_y, with_x, _, slopes = self._pairs(q)
        gradient = np.zeros(q.shape)
        gradient[self.s], gradient[self.t] = slopes @ with_x, slopes.T @ with_y
        return _BITS * gradient

    def information_hessian(self, q: np.ndarray) -> np.ndarray:
        with_y, with_x, pairs, slopes = self._pairs(q)
        # [s, t] is the derivative of p(s, t) in q.
        changes = np.zeros(pairs.shape + q.shape)
        for s, t in np.ndindex(pairs.shape):
            changes[s, t][self.s][s], changes[s, t][self.t][t] = with_x[t], with_y[s]
        changes = changes.reshape(*pairs.shape, -1)
        # I(S;T) is Σ m log m over the pairs, less the same over the classes of each side.
        masses = np.r_[pairs.ravel(), -pairs.sum(axis=1), -pairs.sum(axis=0)]
        rates = np.r_[changes.reshape(pairs.size, -1), changes.sum(axis=1), changes.sum(axis=0)]
        hessian = (rates.T @ (rates * (_BITS / masses[:, None]))).reshape(q.shape * 2)
        across = _BITS * slopes[:, None, :, None] * self.p[:, None]
        hessian[self.s + self.t] += across
        hessian[self.t + self.s] += across.transpose(2, 3, 0, 1)
        return hessian


def _information(joint: np.ndarray) -> float:
    margins = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return float(_BITS * (margins - entr(joint).sum()))
