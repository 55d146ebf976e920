"""Compare whole diagrams: with the known ones of the four blobs, and with each other."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Entry(NamedTuple):
    """A special point, or a solution at the end of the range."""

    kind: str
    isotropy: tuple
    index: int | None
    beta: float
    G: float
    D: float


def entries(diagram):
    """Of the component of the starting solution."""
    points = [(p.kind, None, p) for p in diagram.points]
    solutions = [("solution", s.index, s) for s in diagram.at(diagram.beta_max)]
    return [
        Entry(kind, tuple(found.isotropy), index, found.beta, found.G, found.D)
        for kind, index, found in points + solutions
        if found.connected
    ]


def blob_entries(classes):
    lines = Path(__file__).with_name("blob_diagrams.csv").read_text("utf-8").splitlines()
    return [
        Entry(
            row["kind"],
            tuple(map(int, row["isotropy"].split())),
            int(row["index"]) if row["index"] else None,
            *(float(row[name]) for name in ("beta", "G", "D")),
        )
        for row in csv.DictReader(line for line in lines if not line.startswith("#"))
        if int(row["classes"]) == classes
    ]


def mismatches(found, expected, tolerance=1e-6):
    """What is missing from the entries `found`, and what is extra."""
    extra, missing = list(found), []
    for entry in expected:
        alike = [other for other in extra if other[:3] == entry[:3]]
        gaps = [abs(np.subtract(other[3:], entry[3:])).max() for other in alike]
        if min(gaps, default=np.inf) <= tolerance:
            extra.remove(alike[np.argmin(gaps)])
        else:
            missing.append(entry)
    return [f"missing {entry}" for entry in missing] + [f"extra {entry}" for entry in extra]


def exact_graph(diagram):
    """Plain data that two graphs share only if they are equal to the last bit."""
    graph = diagram.graph
    nodes = [
        (number, node["kind"], str(node["isotropy"]), node["beta"], node["F"], node["connected"])
        for number, node in graph.nodes(data=True)
    ]
    edges = [
        (a, b, edge["branch"], edge["index"], edge["beta"].tolist(), edge["D"].tolist())
        for a, b, edge in graph.edges(data=True)
    ]
    return nodes, edges
