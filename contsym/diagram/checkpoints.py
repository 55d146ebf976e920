"""Save a run as it goes, and find where an earlier attempt at the same run stopped."""

from __future__ import annotations

import hashlib
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from contsym.diagram import archive, storage
from contsym.diagram.archive import Document
from contsym.diagram.atlas import Atlas
from contsym.diagram.diagram import Diagram
from contsym.diagram.identity import Mismatch, problem_record
from contsym.errors import InputError
from contsym.output import FilePath, require_writable
from contsym.problems.base import Problem

# A checkpoint is due after a tenth of the run so far, within these bounds in seconds ...
SHORTEST_INTERVAL, LONGEST_INTERVAL = 0.5, 60.0
# ... but never so often that checkpoints take more than this share of the time.
LARGEST_SHARE = 0.04


class Checkpoints:
    """The files of one run, which `arguments` tell from any other.

    Unfinished work goes to `output` only if that holds nothing else; otherwise it goes beside it,
    and `output` is replaced when the run has finished.
    """

    def __init__(self, output: FilePath, problem: Problem, arguments: Document) -> None:
        self.output, self.problem = require_writable(output), problem
        record = problem_record(problem)
        statement = {name: record[name] for name in ("data", "recipe", "traits")}
        self.run = _digest([storage.release(), problem.name, statement, arguments])
        self.beside = self.output.with_name(f"{self.output.stem[:50]}.partial-{self.run[:8]}.npz")
        self.resume: Document = {"run": self.run, "state": None}
        self.atlas: Atlas | None = None
        owns_output = self._take_over(self.output) or not self.output.is_file()
        self.partial = self.output if owns_output else self.beside
        if self.atlas is None:
            self._take_over(self.beside)
        self._started = time.monotonic()
        is_stream = self.output.exists() and not self.output.is_file()
        self._due = np.inf if is_stream else self._started + SHORTEST_INTERVAL

    def _take_over(self, path: Path) -> bool:
        """Whether `path` holds unfinished work of this run. If so, go on from there."""
        if not path.is_file():
            return False
        with suppress(InputError, Mismatch), archive.damage_reported(path):
            document = archive.read(path)
            resume = document.get("resume")
            if resume and resume["run"] == self.run:
                found = storage.attached(storage.stored_diagram(document), self.problem)
                if resume["state"] is not None:
                    self.resume = {"atlas": document["atlas"]} | resume
                    self.problem = found.problem
                    self.atlas = storage.live_atlas(self.resume["atlas"], self.problem)
                return True
        return False

    def offer(self, snapshot: Callable[[], Diagram], state: Callable[[], Any]) -> None:
        """Called wherever the run could go on from its atlas and `state` alone."""
        began = time.monotonic()
        if began < self._due:
            return
        document = storage.to_document(snapshot(), in_full=False)
        resume = {"run": self.run, "state": state()}
        # The atlas goes on changing, and an interrupted run needs it as it is now.
        self.resume = deepcopy(resume | {"atlas": document["atlas"]})
        try:
            archive.write(self.partial, document | {"resume": resume})
        except InputError as error:
            warnings.warn(f"the run goes on without a checkpoint: {error}", stacklevel=2)
        now = time.monotonic()
        interval = np.clip((now - self._started) / 10, SHORTEST_INTERVAL, LONGEST_INTERVAL)
        self._due = now + max(interval, (now - began) / LARGEST_SHARE)

    def finish(self, diagram: Diagram, stopped: bool) -> None:
        """Write the result. A run that was `stopped` keeps its last checkpoint, to resume from."""
        path, extra = (self.partial, {"resume": self.resume}) if stopped else (self.output, {})
        try:
            archive.write(path, storage.to_document(diagram) | extra)
        except InputError as error:
            error.diagram = diagram  # type: ignore[attr-defined]
            raise
        except (KeyboardInterrupt, MemoryError, ArithmeticError, np.linalg.LinAlgError):
            # What is left out can be computed again from the rest.
            archive.write(path, storage.to_document(diagram, in_full=False) | extra)
        diagram.path = path
        if path != self.beside:
            self.beside.unlink(missing_ok=True)


def _digest(document: Any) -> str:
    text, arrays = archive.split(document)
    digest = hashlib.sha256(text)
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
