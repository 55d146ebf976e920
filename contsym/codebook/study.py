"""From patterns to a codebook, its diagram and its cross-validation, in one call."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict, frozen

import contsym
from contsym import InputError
from contsym.codebook.book import Codebook
from contsym.codebook.held_out import HeldOut, beta_grid, held_out_information, trace_best
from contsym.codebook.models import GaussianStimulus, StimulusModel
from contsym.codebook.patterns import Patterns
from contsym.toolkit import (
    FilePath,
    as_path,
    finite_number,
    require_choice,
    require_writable,
    write_csv,
)

PICTURE_FORMATS = ("png", "pdf", "svg")
_TABLES = ("patterns", "waveforms", "held_out", "data")


@frozen(eq=False, repr=False)
class Study:
    model: StimulusModel
    diagram: contsym.Diagram
    held_out: HeldOut
    codebook: Codebook

    @property
    def reasons(self) -> list[str]:
        """Why a trace, on all the data or in a fold, is incomplete."""
        return [*self.diagram.reasons, *self.held_out.shortfalls]

    def summary(self) -> str:
        parts = self.codebook.patterns, self.held_out, self.codebook
        patterns, held_out, codebook = (part.summary() for part in parts)
        reasons = [f"incomplete: {reason}" for reason in self.diagram.reasons]
        return "\n".join([patterns, str(self.model), held_out, codebook, *reasons])

    def as_dict(self) -> dict[str, Any]:
        """The results as plain values and arrays."""
        book, held_out = self.codebook, self.held_out
        peaks = ((n, *held_out.peak(n), held_out.control(n)) for n in held_out.classes)
        names = "classes", "information", "standard_error", "shuffled"
        return {
            "complete": not self.reasons,
            "reasons": self.reasons,
            "problem": self.diagram.problem.name,
            "model": asdict(self.model),
            "occurrences": len(book.patterns),
            "held_out": [dict(zip(names, values)) for values in peaks],
            "supported": held_out.supported,
            "beta": book.solution.beta,
            "channels": book.patterns.channels,
            "lags_ms": book.patterns.lags,
            "classes": [
                dict(zip(("mass", "patterns", "mean", "low", "high"), values))
                for values in zip(book.masses, book.members, book.means, *book.bands)
            ],
        }

    def save(self, directory: FilePath, picture_format: str = "png") -> list[Path]:
        """Write the diagram, the tables and the pictures, and give their paths."""
        from contsym.codebook.pictures import plot_codebook, plot_held_out

        paths = prepare_directory(directory, picture_format)
        diagram, *tables, codebook, held_out = paths
        self.diagram.save(diagram)
        contents = (
            self.codebook.pattern_table(),
            self.codebook.waveform_table(),
            self.held_out.table(),
            self._data_table(),
        )
        for path, columns in zip(tables, contents):
            write_csv(path, columns)
        contsym.plots.save(plot_codebook(self.codebook), codebook, dpi=150)
        contsym.plots.save(plot_held_out(self.held_out), held_out, dpi=150)
        return paths

    def _data_table(self) -> dict[str, Any]:
        """The problem's data, as `contsym trace` reads it."""
        data, patterns = self.diagram.problem.data, self.codebook.patterns
        if isinstance(data, contsym.Table):
            counts = (data.joint * len(patterns)).round().astype(int)
            cells = [f"cell {label}" for label in data.row_labels]
            return {data.row_name: cells} | dict(zip(data.column_labels, counts.T))
        assert isinstance(data, contsym.Points)
        moments = dict(zip(data.coordinate_names, data.coordinates.T))
        return {"pattern": data.labels, "count": patterns.counts} | moments


def find_codebook(
    patterns: Patterns,
    classes: int,
    model: StimulusModel | None = None,
    *,
    beta: float | None = None,
    beta_max: float | None = None,
    folds: int = 5,
    shuffles: int = 3,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Study:
    """Cross-validate every N up to `classes`, trace that N on all the data, and read the codebook.

    The codebook is the best solution at `beta`: by default the lowest β whose held-out
    information comes within a standard error of the highest.
    """
    model = model or GaussianStimulus()
    problem = model.problem(patterns, classes)
    for name, value in (("beta", beta), ("beta_max", beta_max)):
        if value is not None and finite_number(value, name) <= 0:
            raise InputError(f"{name} must be positive, not {value:g}")
    betas = beta_grid(patterns, model, beta_max)
    if beta is not None and beta > betas[-1]:
        if beta_max is not None:
            raise InputError(f"beta = {beta:g} lies above beta_max = {beta_max:g}")
        betas = beta_grid(patterns, model, beta)
    held_out = held_out_information(
        patterns, classes, model,
        betas=betas, folds=folds, shuffles=shuffles, seed=seed, progress=progress,
    )  # fmt: skip
    diagram = trace_best(problem, betas[-1], seed)
    if beta is None:
        # Classes that chance would give as well are no codebook.
        beta = held_out.best_beta(classes) if held_out.supported > 1 else problem.beta_start
    return Study(model, diagram, held_out, Codebook(patterns, diagram.best(beta)))


def prepare_directory(
    directory: FilePath, picture_format: str, inputs: Sequence[FilePath] = ()
) -> list[Path]:
    """Make the directory, and check that each of a study's files can be written there."""
    require_choice("the picture format", str(picture_format), PICTURE_FORMATS)
    pictures = f"codebook.{picture_format}", f"held_out.{picture_format}"
    names = "diagram.npz", *(f"{table}.csv" for table in _TABLES), *pictures
    try:
        as_path(directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the directory {directory}: {error.strerror}") from error
    return [require_writable(as_path(directory) / name, inputs) for name in names]
