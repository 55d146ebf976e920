"""What a notebook shows of a diagram."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from contsym.diagram.diagram import Diagram
from contsym.errors import ProblemMissing

_MOST_LISTED = 6


def summary_html(diagram: Diagram) -> str:
    problem = diagram.problem
    kinds = Counter(point.kind for point in diagram.points)
    rows = {
        "Data": problem.data.summary().splitlines() if problem.data else [],
        "Range": [f"{max(diagram.beta_min, problem.beta_start):g} ≤ β ≤ {diagram.beta_max:g}"],
        "Branches": [str(len(diagram.branches))],
        "Special points": [", ".join(f"{n} {kind}" for kind, n in kinds.most_common()) or "none"],
        "Transitions": _transitions(diagram),
        "Status": ["complete"] if diagram.complete else ["incomplete:", *diagram.reasons],
        "Problem": [] if diagram.is_live else ["missing: the diagram can be read, but not solved"],
    }
    cell = 'style="text-align:left;vertical-align:top"'
    body = "".join(
        f"<tr><th {cell}>{name}</th><td {cell}>{_lines(lines)}</td></tr>"
        for name, lines in rows.items()
        if lines
    )
    # Without these classes a notebook typesets whatever lies between two dollar signs.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>Diagram of {escape(problem.name)}</caption>{body}</table>"
    )


def _transitions(diagram: Diagram) -> list[str]:
    try:
        transitions = diagram.transitions
    except ProblemMissing:
        return []
    return [
        f"β = {t.beta:.8g}: {t.before} → {t.after}, {'a jump' if t.order == 1 else 'continuous'}"
        for t in transitions
    ]


def _lines(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return "<br>".join(map(escape, [*lines[:_MOST_LISTED], *more]))
