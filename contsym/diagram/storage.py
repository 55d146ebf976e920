"""`save` and `load`."""

from __future__ import annotations

from functools import cache
from importlib.metadata import version
from typing import Any

from contsym.data import from_arrays
from contsym.diagram import archive, identity
from contsym.diagram.archive import Document
from contsym.diagram.atlas import Atlas
from contsym.diagram.atlas_format import build, pack_atlas, plain_fields, unpack_atlas
from contsym.diagram.description import (
    isotropies_of,
    numbered_points,
    outline,
    particulars,
    unpack_column,
)
from contsym.diagram.diagram import Diagram
from contsym.diagram.envelope import Piece, Transition
from contsym.diagram.identity import Mismatch
from contsym.diagram.run import Run
from contsym.diagram.settings import Settings
from contsym.diagram.standin import StoredChart, StoredIsotropy, StoredPartition, StoredProblem
from contsym.errors import InputError
from contsym.numerics import numerical_context
from contsym.output import FilePath, as_path, require_writable
from contsym.problems.base import Energies, Problem
from contsym.symmetry.partitions import Partition, PartitionProduct


def save(diagram: Diagram, path: FilePath) -> None:
    require_writable(path)
    archive.write(path, to_document(diagram))


def load(path: FilePath, problem: Problem | None = None) -> Diagram:
    """Open a saved diagram. No code that the file names is imported or run.

    A registered problem is built again from the data in the file. Give a problem of your own as
    `problem`; it is checked against the stored solutions. Without its problem a diagram can be
    read and plotted, and whatever needs the solver raises `ProblemMissing`.
    """
    if not (problem is None or isinstance(problem, Problem)):
        raise InputError(f"`problem` must be a problem, not {type(problem).__name__}")
    document = archive.read(path)
    with archive.damage_reported(path):
        diagram = stored_diagram(document)
        try:
            recipe, data = document["problem"]["recipe"], diagram.problem.data
            diagram = attached(diagram, problem or identity.rebuilt(recipe, data))
        except Mismatch as mismatch:
            if problem is not None:
                raise InputError(f"{path} is the diagram of another problem: {mismatch}") from None
            diagram.problem.why = str(mismatch)  # type: ignore[attr-defined]
    diagram.path = as_path(path)
    return diagram


@cache
def release() -> str:
    return version("contsym")


def to_document(diagram: Diagram, in_full: bool = True) -> Document:
    """Unless `in_full`, without the observables, states and optimum, which take time."""
    if isinstance(diagram.problem, StoredProblem):
        return diagram.problem.document
    with numerical_context():
        return {
            "release": release(),
            "settings": plain_fields(diagram.settings),
            "left": diagram.left,
            "shortfalls": diagram.shortfalls,
            "problem": identity.problem_record(diagram.problem),
            "atlas": pack_atlas(diagram.atlas),
            "probes": identity.probes(diagram.atlas),
            "description": outline(diagram) | (particulars(diagram) if in_full else {}),
        }


def attached(stored: Diagram, problem: Problem) -> Diagram:
    """The diagram from a file on the real problem, or Mismatch."""
    document = stored.problem.document  # type: ignore[attr-defined]
    try:
        with numerical_context():
            problem = identity.in_frame(problem, document["problem"]["frame"])
            atlas = live_atlas(document["atlas"], problem)
            identity.verify(problem, atlas, stored.atlas, document)
    except Mismatch as mismatch:
        raise Mismatch(f"{problem.name!r} is not what was traced ({mismatch})") from None
    except Exception as error:  # the user's own cost, given points that are not its own
        raise Mismatch(f"{problem.name!r} does not fit the stored solutions ({error!r})") from error
    diagram = Diagram(problem, stored.settings, atlas, stored.left, stored.shortfalls)
    if document["release"] == release():
        _fill_envelope(diagram, document["description"].get("optimum"))
    return diagram


def live_atlas(packed: Document, problem: Problem) -> Atlas:
    return unpack_atlas(packed, [problem.chart(key) for key in packed["charts"]])


def stored_diagram(document: Document) -> Diagram:
    """The diagram with a stand-in for its problem."""
    packed, description, data = (
        document["atlas"],
        document["description"],
        document["problem"]["data"],
    )
    problem = StoredProblem(document, data and from_arrays(data), "it was not given")
    isotropies = _isotropies(description["isotropies"])
    charts = [
        StoredChart(problem, key, isotropies[number])
        for key, number in zip(packed["charts"], description["chart_isotropy"], strict=True)
    ]
    atlas = unpack_atlas(packed, charts)
    _fill_charts(atlas, description)
    if any(not 0 <= node < len(atlas.nodes) for node in document["left"]):
        raise ValueError("it names a node that it does not have")
    settings = build(Settings, document["settings"])
    diagram = Diagram(problem, settings, atlas, document["left"], document["shortfalls"])
    _fill_envelope(diagram, description.get("optimum"))
    return diagram


def _isotropies(records: list[Document]) -> list[Any]:
    family: list[Any] = []
    for number, record in enumerate(records):
        if "partition" in record:
            family.append(StoredPartition.of(record["partition"], record["orbit_size"]))
        elif "partitions" in record:
            family.append(PartitionProduct(map(Partition, record["partitions"])))
        else:
            family.append(build(StoredIsotropy, record, number=number, family=family))
    return family


def _fill_charts(atlas: Atlas, description: Document) -> None:
    records = [chart.record_at(y) for chart, y in numbered_points(atlas)]
    stations: list[Any] = [(curve.chart, s) for curve in atlas.curves for s in curve.stations]
    verdicts = zip(description["index"].tolist(), description["stable"].tolist(), strict=True)
    for (chart, station), verdict, record in zip(
        stations, verdicts, records[: len(stations)], strict=True
    ):
        chart.verdicts[station.counts], record["energies"] = verdict, station.energies
    at_nodes = description["node_energies"].tolist(), description["generic"].tolist()
    for record, energies, generic in zip(records[len(stations) :], *at_nodes, strict=True):
        record.update(energies=Energies(*energies), generic=generic)
    for curve, (split, side) in zip(atlas.curves, description.get("origins", ())):
        if split:
            own: Any = curve.chart
            own.record_at(curve.stations[1].y)["origin"] = tuple(split), side
    for name, values in description.get("observables", {}).items():
        for record, value in zip(records, values.tolist(), strict=True):
            record["observable", name] = value
    for name, column in description.get("attributes", {}).items():
        for number, value in unpack_column(column):
            records[number]["attribute", name] = value


def _fill_envelope(diagram: Diagram, optimum: Document | None) -> None:
    if optimum is None:
        return
    isotropies = isotropies_of(diagram.atlas)
    envelope, curves = diagram.envelope, diagram.atlas.curves
    runs = {(run.curve, min(run.order), max(run.order)): run for run in envelope.runs}
    envelope.pieces = []
    for number, first, last, low, high in optimum["pieces"]:
        run = runs.get((curves[number], first, last)) or Run(curves[number], first, last)
        envelope.pieces.append(Piece(run, low, high))
    envelope.transitions = [
        build(
            Transition,
            record,
            before=isotropies[record["before"]],
            after=isotropies[record["after"]],
            hysteresis=record["hysteresis"] and tuple(record["hysteresis"]),
        )
        for record in optimum["transitions"]
    ]
