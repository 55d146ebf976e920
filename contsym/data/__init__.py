"""Users' files and arrays into checked arrays with labels."""

from contsym.data.blobs import four_blobs
from contsym.data.distortion import Distortion, read_distortion
from contsym.data.plain import read_array
from contsym.data.points import Points, read_points
from contsym.data.storage import Data, from_arrays, to_arrays
from contsym.data.table import Table
from contsym.data.table_reader import read_table

__all__ = [
    "Data",
    "Distortion",
    "Points",
    "Table",
    "four_blobs",
    "from_arrays",
    "read_array",
    "read_distortion",
    "read_points",
    "read_table",
    "to_arrays",
]
