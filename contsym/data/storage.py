"""Data as plain arrays that an .npz file holds without pickling, and back."""

import json
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from contsym.arrays import Array
from contsym.data.distortion import Distortion
from contsym.data.labels import Labels
from contsym.data.points import Points
from contsym.data.table import Table
from contsym.errors import InputError

Data = Table | Points | Distortion

_CLASSES = {kind.__name__: kind for kind in (Table, Points, Distortion)}
_SPARSE_PARTS = ("data", "indices", "indptr")


def to_arrays(data: Data) -> dict[str, Array]:
    """Numeric arrays by name. All text goes into "description", as the bytes of a JSON object."""
    arrays: dict[str, Array] = {}
    fields: dict[str, tuple[str, Any]] = {}
    for name, value in attrs.asdict(data, recurse=False).items():
        if isinstance(value, np.ndarray):
            arrays[name], fields[name] = value, ("array", None)
        elif sparse.issparse(value):
            arrays |= {f"{name}_{part}": getattr(value, part) for part in _SPARSE_PARTS}
            fields[name] = ("sparse", [int(side) for side in value.shape])
        elif isinstance(value, Labels) and value.cells.dtype.kind in "iuf":
            arrays[name], fields[name] = value.cells, ("numbered", None)
        elif isinstance(value, str | int):
            fields[name] = ("plain", value)
        else:
            fields[name] = ("texts", list(value))
    description = json.dumps({"class": type(data).__name__, "fields": fields})
    return arrays | {"description": np.frombuffer(description.encode(), dtype=np.uint8)}


def from_arrays(arrays: Mapping[str, Array]) -> Data:
    """The inverse of `to_arrays`."""
    try:
        description = json.loads(arrays["description"].tobytes())
        fields = {
            name: _restored(arrays, name, *stored) for name, stored in description["fields"].items()
        }
        data: Data = _CLASSES[description["class"]](**fields)
        _require_consistent(data)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"the stored data is damaged: {error!r}") from error
    return data


def _restored(arrays: Mapping[str, Array], name: str, form: str, detail: Any) -> Any:
    match form:
        case "array":
            return arrays[name]
        case "sparse":
            parts = tuple(arrays[f"{name}_{part}"] for part in _SPARSE_PARTS)
            matrix = sparse.csr_array(parts, shape=tuple(detail))
            matrix.check_format(full_check=True)
            return matrix
        case "numbered":
            return Labels(arrays[name])
        case "texts":
            return tuple(detail)
        case "plain":
            return detail
    raise ValueError(f"unknown form {form!r}")


def _require_consistent(data: Data) -> None:
    rows: tuple[Any, ...]
    columns: tuple[Any, ...]
    if isinstance(data, Table):
        matrix, rows, columns = (
            data.joint,
            (data.row_labels,),
            (data.column_labels, data.kept_columns),
        )
    elif isinstance(data, Points):
        matrix, rows, columns = (
            data.coordinates,
            (data.labels, data.weights),
            (data.coordinate_names,),
        )
    else:
        matrix, rows, columns = (
            data.matrix,
            (data.source_labels, data.source),
            (data.letter_labels,),
        )
    if any((len(row), len(column)) != matrix.shape for row in rows for column in columns):
        raise ValueError("its arrays and labels differ in length")
