"""New starts for the search, made from good clusterings. Each is ln q, a row per class."""

from collections.abc import Callable

import numpy as np

from contsym.arrays import Array
from contsym.problems.fast_form import FastForm

_FLOOR = -30.0


def merge_and_split(
    log_q: Array, noise: Callable[[int, np.random.Generator], Array], random: np.random.Generator
) -> Array:
    """Merge two classes, mostly alike ones, and let the freed one take a part of another."""
    rows = log_q.clip(_FLOOR)
    freed, split = random.integers(len(rows), size=2)
    q = np.exp(rows)
    likeness = q @ q[freed] / (np.linalg.norm(q, axis=1) + 1e-300) + 1e-12
    likeness[freed] = 0.0
    kept = random.choice(len(rows), p=likeness / likeness.sum())
    split = kept if split == freed else split
    rows[kept] = np.logaddexp(rows[kept], rows[freed])
    tilt = np.diff(noise(2, random), axis=0)[0]
    weights = np.exp(rows[split] - rows[split].max())
    tilt -= np.average(tilt, weights=weights)
    tilt *= 3 / (np.average(tilt**2, weights=weights) + 1e-300) ** 0.5
    rows[[freed, split]] = rows[split] - np.logaddexp(0, [tilt, -tilt])
    return rows


def crossover(first: Array, second: Array, random: np.random.Generator) -> Array:
    """Some neighbouring classes of one clustering, with those of another that lie elsewhere."""
    first, second = first.clip(_FLOOR), second.clip(_FLOOR)
    overlap = np.exp(first) @ np.exp(second).T
    count, taken = len(first), random.integers(1, len(first))
    nearness = overlap @ overlap[random.integers(count)] / overlap.sum(axis=1)
    near = np.argsort(-nearness * random.uniform(1, 1.01, count))[:taken]
    elsewhere = np.argsort(overlap[near].sum(axis=0) / overlap.sum(axis=0))[: count - taken]
    return np.concatenate([first[near], second[elsewhere]])


def merge_down(log_q: Array, count: int, form: FastForm, beta: float) -> Array:
    """Merge the two clusters that lose least F by it, until `count` are left."""

    def worth(clusters: Array) -> Array:
        q, moments = clusters[:, : form.size], clusters[:, form.size :]
        return form.potential(moments, beta)[0] + form.entropy(q, np.log(q))

    q = np.exp(log_q.clip(_FLOOR))
    rows = np.c_[q, form.moments(q)]  # both add up in a merge
    values, united = worth(rows), np.full((len(rows), len(rows)), -np.inf)
    for k in range(1, len(rows)):
        united[k, :k] = worth(rows[k] + rows[:k])
    while len(rows) > count:
        gone, kept = divmod(np.argmin(values + values[:, None] - united), len(rows))
        rows[kept] += rows[gone]
        values[kept] = united[gone, kept]
        left = np.arange(len(rows)) != gone
        rows, values, united = rows[left], values[left], united[left][:, left]
        pairs = worth(rows[kept] + rows)
        united[kept, :kept], united[kept + 1 :, kept] = pairs[:kept], pairs[kept + 1 :]
    return np.log(rows[:, : form.size])
