"""Joint quantization in the original variables, with no use of contsym."""

import autograd
import autograd.numpy as np
from scipy.linalg import block_diag, null_space
from scipy.special import softmax


def entropy(p):
    return -np.sum(p * np.log2(p + 1e-300))


def objective(p, s, t, beta):
    pairs = s @ p @ t.T
    p_x, p_y = p.sum(axis=1), p.sum(axis=0)
    shared = entropy(np.sum(pairs, axis=0)) + entropy(np.sum(pairs, axis=1)) - entropy(pairs)
    return entropy(s * p_x) - entropy(p_x) + entropy(t * p_y) - entropy(p_y) + beta * shared


def answer(p, s, t, beta):
    """The best q(s|x) to first order, given both sides; the same at a stationary point."""
    pairs = s @ p @ t.T + 1e-300
    decoders = np.log(pairs / pairs.sum(axis=1, keepdims=True))
    return softmax(beta * decoders @ t @ p.T / p.sum(axis=1), axis=0)


def residual(p, s, t, beta):
    return max(abs(answer(p, s, t, beta) - s).max(), abs(answer(p.T, t, s, beta) - t).max())


def index(p, s, t, beta):
    """The positive eigenvalues of the dense Hessian on the constraints, scaled by √(q/p)."""

    def flat(q):
        return objective(p, q[: s.size].reshape(s.shape), q[s.size :].reshape(t.shape), beta)

    hessian = autograd.hessian(flat)(np.concatenate([s.ravel(), t.ravel()]))
    scale = np.sqrt(np.concatenate([(s / p.sum(axis=1)).ravel(), (t / p.sum(axis=0)).ravel()]))
    sums = block_diag(*(np.tile(np.eye(q.shape[1]), len(q)) for q in (s, t))) * scale
    tangent = scale[:, None] * null_space(sums / np.linalg.norm(sums, axis=1, keepdims=True))
    return int(np.sum(np.linalg.eigvalsh(tangent.T @ hessian @ tangent) > 1e-9))


def best_of_many_starts(p, shape, beta, starts=20):
    """The highest F that alternating between the sides reaches from random hard clusterings."""
    random, best = np.random.default_rng(0), -np.inf
    for _ in range(starts):
        s, t = (
            np.eye(n)[random.integers(random.integers(2, n + 1), size=k)].T
            + 1e-3 * random.random((n, k))
            for n, k in zip(shape, p.shape)
        )
        for b in [1000.0] * random.integers(6) + [beta] * 60:
            s = answer(p, s, t, b)
            t = answer(p.T, t, s, b)
        best = max(best, objective(p, s, t, beta))
    return best
