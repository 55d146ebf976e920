"""One HTML file to explore a diagram in, with nothing to fetch."""

from __future__ import annotations

import gzip
import json
from base64 import b64encode
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from contsym.arrays import Array
from contsym.diagram.diagram import Diagram
from contsym.errors import ProblemMissing
from contsym.output import FilePath, require_writable, write_text
from contsym.symmetry.naming import short_name
from contsym.views import style
from contsym.views.quantities import BETA, Quantity, quantity, quantity_names
from contsym.views.report_facts import Narrator
from contsym.views.report_plot import empty_plot
from contsym.views.report_snapshots import Snapshots, rounded
from contsym.views.selection import Selection, Span
from contsym.views.tracks import Track, Tracks, View, refine

# The curves are made exact for a view this many times closer than the whole.
_CLOSENESS = 2
_BUDGET = 6000
_MOST_ENTRIES = 6
_SCRIPTS = "curves", "clustering", "report"


def report(diagram: Diagram, path: FilePath, *, title: str | None = None, **filters: Any) -> Path:
    """Write a page on which a click shows a solution's clustering, isotropy and classification.

    The filters are those of `contsym.plots.diagram`.
    """
    target = require_writable(path)
    selection = Selection(diagram, **filters)
    narrator = Narrator(selection)
    content = json.dumps(_content(selection, narrator), separators=(",", ":"), allow_nan=False)
    scripts = files("contsym.views") / "page"
    template = jinja2.Template((scripts / "report.html").read_text("utf-8"), autoescape=True)
    page = template.render(
        title=style.title(diagram) if title is None else title,
        reasons=diagram.reasons,
        facts=narrator.of_diagram() + [("Shown", selection.tally())] * bool(selection.tally()),
        content=b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode(),
        scripts=[(scripts / f"{name}.js").read_text("utf-8") for name in _SCRIPTS],
        **empty_plot(),
    )
    write_text(target, page)
    return target


def _content(selection: Selection, narrator: Narrator) -> dict[str, Any]:
    diagram, quantities = selection.diagram, _quantities(selection)
    tracks = Tracks(diagram, quantities)
    cropped = map(tracks.cropped, selection.spans + selection.best_spans)
    spans: dict[int, list[Span]] = {branch.id: [] for branch in selection.shown}
    for span in filter(None, cropped):
        spans[span.branch].append(span)
    refine(list(tracks.values()), _views(list(tracks.values())), _BUDGET, _CLOSENESS)
    groups = style.by_symmetry(branch.isotropy for branch in selection.shown)
    colours = style.isotropy_colours(diagram)
    points = sorted(map(diagram.point, selection.kinds), key=lambda point: (point.beta, point.id))
    snapshots = Snapshots(selection)
    return {
        "quantities": [{"label": q.label, "name": q.name} for q in (BETA, *quantities)],
        "start": selection.opening_beta,
        "strokes": {name: stroke._asdict() for name, stroke in style.STROKES.items()},
        "isotropies": [
            {"name": short_name(g) + style.cluster_count(diagram, g), "colour": colours[g]}
            for g in groups
        ],
        "branches": [
            {
                "id": branch.id,
                "isotropy": groups.index(branch.isotropy),
                "facts": narrator.of_branch(branch),
                **_curve(tracks[branch.id], spans[branch.id]),
            }
            for branch in selection.shown
        ],
        "points": [
            {
                "id": point.id,
                "kind": style.marker(selection.kinds[point.id]).label,
                "marker": style.marker(selection.kinds[point.id]).bokeh,
                "facts": narrator.of_point(point),
            }
            for point in points
        ],
        "frames": snapshots.frames,
        "snapshots": snapshots.taken,
    }


def _quantities(selection: Selection) -> list[Quantity]:
    """Those that come with the diagram; of a vector field also the size and entries of x."""
    problem = selection.diagram.problem
    names = [name for name in quantity_names(problem) if name != "norm"]
    if problem.state_name != "q":
        with suppress(ProblemMissing):
            sizes = [np.size(s.state) for branch in selection.shown for s in branch.solutions()]
            names += ["norm", *(f"x[{k}]" for k in range(min([_MOST_ENTRIES, *sizes])))]
    return [quantity(problem, name) for name in names]


def _views(tracks: list[Track]) -> list[View]:
    """Each quantity against β, whole."""
    if not tracks:
        return []
    values = np.ma.masked_invalid(np.concatenate([track.values for track in tracks]))
    low, high = values.min(axis=0).filled(0.0), values.max(axis=0).filled(0.0)
    size = high - low + 1e-6 * abs(high) + 1e-12

    def against_beta(column: int) -> View:
        def view(rows: Array) -> Array:
            return ((rows - low) / size)[:, [0, column]]

        return view

    return [against_beta(column) for column in range(1, len(size))]


def _curve(track: Track, spans: list[Span]) -> dict[str, Any]:
    """The knots of a branch's spline; other places on it are given by arclength."""
    stations = track.curve.stations
    return {
        "lengths": track.lengths.tolist(),
        "values": rounded(track.values, 12),
        "slopes": rounded(track.slopes, 7),
        "stations": track.positions.searchsorted(np.arange(len(stations))).tolist(),
        "nodes": [(k, s.node) for k, s in enumerate(stations) if s.node is not None],
        "spans": [
            {"ends": track.length_at(s[1:3]).tolist(), "stroke": s.stroke, "index": s.level}
            for s in spans
        ],
    }
