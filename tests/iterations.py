"""The classical fixed-point iterations on a table, sharing no code with contsym.

Each takes a joint distribution (X in rows, dense or sparse) and works in bits. `homogeneous=True`
is Blahut–Arimoto for `ib`; otherwise it is the iteration of basic annealing for `id`.
"""

import itertools

import numpy as np
from scipy import sparse
from scipy.special import xlogy

_TINY = 1e-300


class Iteration:
    """q may carry leading axes, to run many starts at once on a dense table."""

    def __init__(self, table, homogeneous=False):
        table = sparse.csr_array(table) if sparse.issparse(table) else np.asarray(table)
        self.joint, self.homogeneous = table / table.sum(), homogeneous
        self.weights, self.marginal = self.joint.sum(axis=0), self.joint.sum(axis=1)
        self.conditional = self.joint * (1 / self.weights)
        if sparse.issparse(table):
            self.conditional = self.conditional.tocsr()

    def step(self, q, beta):
        shares = q @ self.joint.T + _TINY
        masses = shares.sum(axis=-1, keepdims=True)
        logits = (beta * np.log(shares / masses)) @ self.conditional
        if self.homogeneous:
            logits += np.log(masses)
        logits -= logits.max(axis=-2, keepdims=True)
        np.exp(logits, out=logits)
        return logits / logits.sum(axis=-2, keepdims=True)

    def converge(self, q, beta, tolerance=1e-12, most=20_000):
        for _ in range(most):
            q, previous = self.step(q, beta), q
            if abs(q - previous).max() < tolerance:
                break
        return q

    def energies(self, q, beta):
        """F, G and D. For `ib`, G = −I(Y;T); D = I(X;T)."""
        shares = q @ self.joint.T
        masses = shares.sum(axis=-1)
        class_entropy = -xlogy(masses, masses).sum(axis=-1)
        G = -(xlogy(q, q) @ self.weights).sum(axis=-1) - self.homogeneous * class_entropy
        D = xlogy(shares, shares / self.marginal).sum(axis=(-1, -2)) + class_entropy
        return np.array([G + beta * D, G, D]) / np.log(2)

    def anneal(self, classes, betas, tolerance=1e-12, most=20_000, seed=0):
        """Yield q at each β in the order given, warm-started from the last and shaken a little."""
        random = np.random.default_rng(seed)
        q = random.dirichlet(np.ones(classes), len(self.weights)).T
        for beta in betas:
            q = 0.999 * q + 0.001 * random.dirichlet(np.ones(classes), len(self.weights)).T
            q = self.converge(q, beta, tolerance, most)
            yield q

    def sweep(self, classes, betas, **options):
        """F at each β of `anneal`."""
        path = self.anneal(classes, betas, **options)
        return np.array([self.energies(q, beta)[0] for q, beta in zip(path, betas)])

    def best_polished_partition(self, classes, beta):
        """The highest F that the iteration reaches from any hard partition."""
        labels = np.array(list(itertools.product(range(classes), repeat=len(self.weights))))
        # One labelling per partition: labels appear in increasing order.
        highest = np.maximum.accumulate(labels, axis=1)
        labels = labels[(labels[:, 0] == 0) & (np.diff(highest, axis=1) <= 1).all(axis=1)]
        q = (labels[:, None, :] == np.arange(classes)[:, None]).astype(float)
        q = self.converge(q, beta, most=100)
        leaders = np.argsort(self.energies(q, beta)[0])[-10:]
        return self.energies(self.converge(q[leaders], beta), beta)[0].max()
