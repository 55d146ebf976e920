"""A problem and charts that answer from a file, for a diagram whose problem is missing."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NoReturn

from attrs import field, frozen

from contsym.arrays import Array
from contsym.continuation.chart import Counts, Event
from contsym.diagram.archive import Document
from contsym.errors import InputError, ProblemMissing
from contsym.problems.base import Declaration, Energies, Problem, ProblemChart
from contsym.symmetry.partitions import Partition


class _NotStored(ProblemMissing, AttributeError):
    """For an attribute that only the real problem or chart would have."""


class StoredPartition(Partition):
    """The sizes alone do not give the orbit where classes cannot be relabelled."""

    _orbit_size: int

    @classmethod
    def of(cls, sizes: list[int], orbit_size: int) -> StoredPartition:
        partition: Any = cls(sizes)
        partition._orbit_size = orbit_size
        return partition

    @property
    def orbit_size(self) -> int:
        return self._orbit_size


@frozen
class StoredIsotropy:
    """A subgroup of a group other than S_N, known by its name and its place among the others."""

    number: int
    name: str
    order: int
    orbit_size: int
    subgroups: frozenset[int] = field(converter=frozenset)
    family: list[StoredIsotropy] = field(eq=False)

    def contains(self, subgroup: StoredIsotropy) -> bool:
        return subgroup.number in self.subgroups

    def like(self, text: Any) -> StoredIsotropy:
        for isotropy in self.family:
            if _spelling(isotropy) == _spelling(text):
                return isotropy
        raise InputError(f"the diagram has no isotropy {text!r}; it has {self.family}")

    def __repr__(self) -> str:
        return self.name


def _spelling(name: Any) -> str:
    return str(name).lower().replace("×", "x").replace("_", "").replace(" ", "")


class StoredProblem(Problem):
    """`document` is the whole file, which is written again as it is. `why` names the cause."""

    def __init__(self, document: Document, data: Any, why: str) -> None:
        self.document, self.why = document, why
        record = document["problem"]
        functions: dict[str, Any] = {
            kind: dict.fromkeys(record[kind], self.refuse) for kind in ("observables", "features")
        }
        super().__init__(Declaration(data=data, **record["declaration"], **functions))
        self.details_at_nodes = list(document["description"].get("attributes", ()))
        vars(self).update({name: record["traits"][name] for name in TRAITS & set(record["traits"])})

    def explanation(self, what: str = "this") -> str:
        return (
            f"{what} needs the problem itself, and {self.why}: "
            "open the file with contsym.load(path, problem=...)"
        )

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ProblemMissing(self.explanation())

    start = chart = settle = rough_state = random_guess = refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or "why" not in vars(self):
            raise AttributeError(name)
        raise _NotStored(self.explanation(repr(name)))


# The attributes of a problem that a file keeps, as far as the problem has them.
TRAITS = frozenset(
    ("state_name", "has_objective", "auditable", "optimality", "classes", "size", "sides", "cap")
)


class StoredChart(ProblemChart):
    """Knows the points that were traced, and no others."""

    def __init__(self, problem: StoredProblem, key: Any, isotropy: Any) -> None:
        self.problem, self._key, self._isotropy = problem, key, isotropy
        self.verdicts: dict[Counts, tuple[int, bool]] = {}
        self._points: dict[bytes, dict[Hashable, Any]] = {}

    def record_at(self, y: Array) -> dict[Hashable, Any]:
        return self._points.setdefault(y.tobytes(), {})

    def recorded(self, y: Array, name: Hashable, what: str) -> Any:
        record = self._points.get(y.tobytes(), {})
        if name not in record:
            raise ProblemMissing(self.problem.explanation(f"{what} at β = {y[-1]:.8g}"))
        return record[name]

    def attribute(self, y: Array, name: str) -> Any:
        return self.recorded(y, ("attribute", name), name)

    def attributes(self, y: Array) -> dict[str, Any]:
        keys: Any = self._points.get(y.tobytes(), {}).items()
        return {key[1]: value for key, value in keys if key[0] == "attribute"}

    @property
    def key(self) -> Any:
        return self._key

    @property
    def signature(self) -> Hashable:
        return self._isotropy

    @property
    def isotropy(self) -> Any:
        return self._isotropy

    def index(self, counts: Counts) -> int:
        return self.verdicts[counts][0]

    def is_stable(self, counts: Counts) -> bool:
        return self.verdicts[counts][1]

    def energies(self, y: Array) -> Energies:
        return self.recorded(y, "energies", "F")

    def state(self, y: Array) -> Any:
        return self.recorded(y, ("attribute", "state"), self.problem.state_name)

    def details(self, y: Array) -> dict[str, Any]:
        own = {"state", "kernel", self.problem.state_name, *self.problem.declaration.features}
        return {name: value for name, value in self.attributes(y).items() if name not in own}

    def is_generic(self, event: Event) -> bool:
        return self.recorded(event.y, "generic", "the kind of the point")

    def kernel_vector(self, event: Event) -> Array | None:
        return self.attributes(event.y).get("kernel")

    def split_from(self, event: Event, y: Array) -> tuple[tuple[int, ...], int]:
        return self.record_at(y).get("origin", ((), 0))

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ProblemMissing(self.problem.explanation("solving between the stored points"))

    linearize = scale = successors = align = distance = refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or "problem" not in vars(self):
            raise AttributeError(name)
        raise _NotStored(self.problem.explanation(repr(name)))
