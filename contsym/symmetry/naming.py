"""The name of a group's structure, such as Z3, D4 or S4×Z2."""

from itertools import groupby
from math import gcd
from typing import Any

import numpy as np

from contsym.arrays import Array
from contsym.symmetry.table import CayleyTable

# By order, number of conjugacy classes and largest order of an element, which single them out.
_KNOWN = {
    (12, 4, 3): "A4",
    (24, 5, 4): "S4",
    (60, 5, 5): "A5",
    (120, 7, 6): "S5",
    (360, 7, 5): "A6",
    (720, 11, 6): "S6",
    (2520, 9, 7): "A7",
    (5040, 15, 12): "S7",
}


def structure(table: CayleyTable, group: Array) -> str:
    """Dn has order 2n and Qn order n. A factor that has no common name is G and its order."""
    names, cycles = [], []
    pending = [group]
    while pending:
        factor = pending.pop()
        orders = table.orders(factor)
        if orders.max() == len(factor):
            cycles.append(len(factor))
        elif name := _common_name(table, factor, orders):
            names.append((len(factor), name))
        elif pair := _cyclic_factor(table, factor) or _centreless_factor(table, factor):
            pending += pair
        else:
            names.append((len(factor), f"G{len(factor)}"))
    parts = [name for _, name in sorted(names, reverse=True)]
    return "×".join(parts + [f"Z{n}" for n in _invariant_factors(cycles)]) or "1"


def _invariant_factors(cycles: list[int]) -> list[int]:
    for i in range(len(cycles)):
        for j in range(i + 1, len(cycles)):
            common = gcd(cycles[i], cycles[j])
            cycles[i], cycles[j] = cycles[i] * cycles[j] // common, common
    return [n for n in cycles if n > 1]


def _common_name(table: CayleyTable, group: Array, orders: Array) -> str | None:
    size = len(group)
    if 2 * orders.max() == size > 4:
        rotation = group[orders.argmax()]
        outside = ~np.isin(group, table.generate([rotation]))
        if table.conjugate(group[outside][0], rotation) == table.inverse[rotation]:
            return f"D{size // 2}" if orders[outside][0] == 2 else f"Q{size}"
    if any(size == known[0] for known in _KNOWN):
        return _KNOWN.get((size, len(list(table.classes(group))), int(orders.max())))
    return None


def _cyclic_factor(table: CayleyTable, group: Array) -> list[Array]:
    """A central cyclic group of prime-power order and its complement, if there is such a pair."""
    centre = table.centralizer(group, group)
    orders = table.orders(centre)
    generators = np.array(table.generators(group)[0])
    commutators = table.times[
        table.conjugate(group[:, None], generators), table.inverse[generators]
    ]
    for order in np.unique(orders)[1:].tolist():
        prime = next(p for p in range(2, order + 1) if not order % p)
        if pow(prime, order, order):
            continue
        rest = table.generate(np.union1d(commutators, table.power(group, order)))
        candidates = centre[orders == order]
        cores = table.power(candidates, order // prime)
        for element, core in zip(candidates, cores):
            if core in rest:
                continue
            # A largest subgroup that misses the cycle is a complement.
            for g in table.cosets(rest, group):
                if g not in rest and core not in (wider := table.generate([*rest, g])):
                    rest = wider
            return [table.generate([element]), rest]
    return []


def _centreless_factor(table: CayleyTable, group: Array) -> list[Array]:
    for members in table.classes(group):
        normal = table.generate(members)
        others = table.centralizer(normal, group)
        fills = len(normal) * len(others) == len(group) > len(normal) > 1
        if fills and len(np.intersect1d(normal, others)) == 1:
            return [normal, others]
    return []


def short_name(isotropy: Any) -> str:
    """The printed name; a long one with powers."""
    if str(isotropy) == "1":
        return "{1}"  # the trivial group, which would read as a number
    return str(isotropy) if len(str(isotropy)) <= 20 else with_powers(isotropy)


def with_powers(isotropy: Any) -> str:
    """The printed name, with a factor that occurs more than twice written as a power."""

    def side(name: str) -> str:
        runs = ((factor, len(list(copies))) for factor, copies in groupby(name.split("×")))
        return "×".join(f"{f}^{count}" if count > 2 else "×".join([f] * count) for f, count in runs)

    return " | ".join(map(side, str(isotropy).split(" | ")))
