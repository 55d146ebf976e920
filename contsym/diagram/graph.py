"""A diagram as a networkx multigraph."""

from __future__ import annotations

from typing import Any

import networkx as nx
import numpy as np

from contsym.diagram.diagram import Diagram
from contsym.diagram.special_point import POINT_FIELDS


def build_graph(diagram: Diagram) -> nx.MultiGraph:
    graph = nx.MultiGraph(problem=diagram.problem.name, complete=diagram.complete)
    for branch in diagram.branches:
        curve = branch.curve
        for first, last in curve.edges():
            betas = curve.betas[first : last + 1]
            if betas.min() < diagram.settings.floor:
                continue
            ends: list[Any] = [curve.stations[k].node for k in (first, last)]
            for number in ends:
                if number not in graph:
                    graph.add_node(number, **_node_attributes(diagram, number))
            middle = (first + last) // 2
            F, G, D = np.array([curve.energies(k) for k in range(first, last + 1)]).T
            graph.add_edge(
                *ends,
                branch=branch.id,
                isotropy=branch.isotropy,
                orbit_size=branch.orbit_size,
                index=curve.index(middle),
                locally_optimal=curve.chart.is_stable(curve.stations[middle].counts),
                connected=branch.connected,
                stations=(first, last),
                beta=betas,
                F=F,
                G=G,
                D=D,
            )
    return graph


def _node_attributes(diagram: Diagram, number: int) -> dict[str, Any]:
    point = diagram.point(number)
    attributes = {name: getattr(point, name) for name in POINT_FIELDS}
    if point.kind == "symmetry-breaking":
        attributes["kernel"] = point.kernel
    return attributes
