"""What code built on contsym needs to check its arguments, word its messages and write files."""

from contsym.arrays import Array
from contsym.data.limits import require_within
from contsym.data.messages import counted, listed, option, require_choice, with_notes
from contsym.diagram.export import write_csv
from contsym.diagram.settings import finite_number
from contsym.output import FilePath, as_path, atomic_output, require_writable
from contsym.problems.base import whole_number

__all__ = [
    "Array",
    "FilePath",
    "as_path",
    "atomic_output",
    "counted",
    "finite_number",
    "listed",
    "option",
    "require_choice",
    "require_within",
    "require_writable",
    "whole_number",
    "with_notes",
    "write_csv",
]
