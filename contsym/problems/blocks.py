"""Tables that fall into blocks: the continuum at which the uniform solution gives way.

There every clustering that is constant on the blocks and keeps the classes' masses is a solution.
Beyond it, one branch starts on each face of that polytope.
"""

from collections import Counter
from itertools import combinations_with_replacement, islice
from typing import Any

import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.continuation.chart import Departure, Event
from contsym.continuation.corrector import correct
from contsym.problems.fast_form import LogForm
from contsym.problems.groups import Group, pack

KIND = "continuum"
_OFFSET = 1e-5
_MOST_PATTERNS = 3000


def block_labels(form: Any) -> Array:
    """The block of each object: objects that share a statistic with a convex term are joined."""
    if not isinstance(form, LogForm) or not form.has_faces:
        return np.zeros(form.size, dtype=int)
    from scipy.sparse.csgraph import connected_components

    shared = sparse.csr_array(form.statistics)[np.flatnonzero((form.d > 0) & (form.g == 0))]
    graph = sparse.block_array([[None, shared.T], [shared, None]])
    return connected_components(graph, directed=False)[1][: form.size]


def is_continuum(chart: Any, event: Event) -> bool:
    """Whether a block is just about to repel the classes that lack it. Names the event if so."""
    if len(chart.groups) > 1 or not chart.has_far_faces:
        return False
    labels = block_labels(chart.form)
    if not labels.any() or abs(chart.margins(event.y, 0, labels == 0)[labels == 0]).max() > 1e-7:
        return False
    event.kind, event.radius = KIND, 1e-3
    event.detail["blocks"] = int(labels.max()) + 1
    return True


def leave_continuum(chart: Any, event: Event) -> list[Departure]:
    labels = block_labels(chart.form)
    masses = np.bincount(labels, chart.form.weights) / chart.form.weights.sum()
    count, classes = len(masses), chart.problem.classes
    subsets = range(2**count - 1, max(0, 2**count - 1 - _MOST_PATTERNS), -1)
    patterns = list(islice(combinations_with_replacement(subsets, classes), _MOST_PATTERNS + 1))
    if len(patterns) > _MOST_PATTERNS:
        event.note = (
            f"only {_MOST_PATTERNS} ways to share {count} blocks among the classes were tried"
        )
    found = []
    for pattern in patterns[1:]:
        sizes = Counter(pattern)
        support = np.array([[subset >> block & 1 for block in range(count)] for subset in sizes])
        shares = _balanced(support, np.array(list(sizes.values())), masses)
        if shares is not None:
            groups = [
                Group(n, 0, pack(row[labels] == 0)) for n, row in zip(sizes.values(), support)
            ]
            found.append(depart(chart.problem, np.log(shares[:, labels]), groups, event.beta))
    return [departure for departure in found if departure is not None]


def depart(problem: Any, log_q: Array, groups: list[Group], beta: float) -> Departure | None:
    """The branch that starts from a clustering of the continuum, on its face."""
    chart, origin = problem.guess(log_q, groups, beta)
    chart, origin = chart.on_faces(origin, chart.vanished)
    point = correct(chart, np.append(origin[:-1], beta * (1 + _OFFSET)), trust=0.1, tolerance=1e-7)
    return Departure(chart, point, origin) if point else None


def _balanced(support: Array, sizes: Array, masses: Array) -> Array | None:
    """Each class's share of each block, of most entropy at equal class masses (Sinkhorn)."""
    if not support.any(axis=0).all():
        return None
    shares = support.astype(float)
    for _ in range(2000):
        shares /= sizes @ shares
        excess = (shares @ masses) * sizes.sum()
        if abs(excess - 1).max() < 1e-12:
            return shares if shares[support > 0].min() > 1e-9 else None
        shares /= excess[:, None]
    return None
