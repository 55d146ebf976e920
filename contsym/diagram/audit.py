"""The index audit: Σ orbit size · (−1)^index is the same on both sides of every node."""

from collections import defaultdict

import numpy as np
from attrs import frozen

from contsym.diagram.atlas import OPEN_ENDS, Atlas


@frozen
class Audit:
    """A failure proves a lost or doubled branch. A pass is evidence only: faults can cancel.

    `checked` counts the nodes whose branches were all traced, and `failures` lists those among
    them that are out of balance. `total` is the sum over all solutions at the end of the range.
    """

    checked: int
    failures: tuple[int, ...]
    total: int

    @property
    def passed(self) -> bool:
        return not self.failures


def audit(atlas: Atlas, beta_max: float) -> Audit:
    balance: dict[int, int] = defaultdict(int)
    for curve in atlas.curves:
        for first, last in curve.edges():
            middle = (first + last) // 2
            rise = curve.betas[last] - curve.betas[first]
            if abs(rise) < 1e-9 * curve.chart.beta_unit(curve.stations[last].y):
                rise = curve.stations[middle].tangent[-1] + curve.stations[middle + 1].tangent[-1]
            weight = (
                int(np.sign(rise)) * curve.chart.isotropy.orbit_size * (-1) ** curve.index(middle)
            )
            balance[curve.stations[first].node] -= weight  # type: ignore[index]
            balance[curve.stations[last].node] += weight  # type: ignore[index]
    nodes = [atlas.nodes[number] for number in sorted(balance)]
    inner = [n for n in nodes if n.expanded and n.kind not in ("start", "end", *OPEN_ENDS)]
    total = sum(balance[n.id] for n in nodes if n.kind == "end" and n.beta >= beta_max)
    return Audit(len(inner), tuple(n.id for n in inner if balance[n.id]), total)
