"""Finding a problem by name, and building it from a user's data and options."""

import inspect
import os
import re
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from contsym.data import Distortion, Points, Table
from contsym.errors import InputError
from contsym.problems.base import Declaration, Problem, Recipe
from contsym.problems.hooks import Builder, blaming, builders_of, run_file
from contsym.problems.options import Option, declared_options

_FILE = re.compile(r"(?P<path>.*\.py)(:(?P<name>[^:]+))?", re.DOTALL)


@frozen
class RegisteredProblem:
    """A builder with what its signature declares. `reference` is the name in its recipes."""

    name: str
    reference: str
    builder: Builder
    data: Option | None
    options: Mapping[str, Option]

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.builder) or "").partition("\n")[0]

    def build(self, data: Any = None, /, **given: Any) -> Problem:
        arguments = self._arguments(data, given)
        with blaming(f"{self.name} could not be built", for_bad_input=False):
            built = self.builder(**arguments)
        if not isinstance(built, Problem):
            raise InputError(f"{self.name} must return a problem, not {type(built).__name__}")
        if built.name == Declaration().name:
            built.declaration = evolve(built.declaration, name=self.name)
        if self.data:
            read = arguments.pop(self.data.name, None)
            if built.data is None and _objects(read) == getattr(built, "size", -1):
                built.declaration = evolve(built.declaration, data=read)
            if read is not None and built.data is not read:
                arguments["data"] = read
        built.recipe = Recipe(self.reference, arguments)
        return built

    def _arguments(self, data: Any, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("classes", 0) is None:
            del given["classes"]
        if self.data and self.data.name in given:
            data = given.pop(self.data.name)
        allowed = [*self.options, *(self.data.reader_options if self.data else ())]
        if unknown := [name for name in given if name not in allowed]:
            raise InputError(
                f"{self.name} has no option {unknown[0]!r}; "
                f"it takes {', '.join(allowed) or 'no options'}"
            )
        if data is not None and not self.data:
            raise InputError(
                f"{self.name} takes no data: its first parameter is not annotated as "
                "contsym.Table, contsym.Points, contsym.Distortion or numpy.ndarray"
            )
        if data is None and self.data and self.data.required:
            raise InputError(f"{self.name} needs data: {self.data.expects}")
        arguments = {}
        for name, option in self.options.items():
            if name in given:
                arguments[name] = option.convert(given.pop(name))
            elif option.required:
                meaning = "the number of classes" if name == "classes" else option.expects
                raise InputError(f"{self.name} needs {name} ({option.flag}): {meaning}")
            elif isinstance(option.default, bool | int | float | str):
                # A saved diagram must not change with a plugin's defaults.
                arguments[name] = option.default
        if self.data and data is not None:
            arguments[self.data.name] = self.data.convert(data, given)
        return arguments


class Registry(dict[str, RegisteredProblem]):
    """Problems by name. `broken` says what is wrong with each plugin that could not be used."""

    def __init__(self) -> None:
        super().__init__()
        self.broken: list[str] = []


def problem(name: str | os.PathLike[str] | Builder, data: Any = None, **options: Any) -> Problem:
    """Build a problem from its data (an array, frame or path) and options, such as `classes`.

    `name` is that of an installed problem, a plugin file ("my_cost.py", or "my_cost.py:name" if
    it holds several), or a builder function. Options that the problem does not declare go to the
    reader of its data.
    """
    return find(name).build(data, **options)


def rebuild(recipe: Recipe, data: Any = None) -> Problem:
    """The problem of a saved diagram. Only installed plugins are asked: no file is ever run."""
    options = dict(recipe.options)
    return _installed(recipe.name).build(options.pop("data", data), **options)


def find(name: str | os.PathLike[str] | Builder) -> RegisteredProblem:
    if callable(name):
        title = getattr(name, "__name__", "problem")
        with blaming(f"the builder {title} cannot be used"):
            return _registered(title, f"{title}()", name)
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"a problem is given by its name, not by {type(name).__name__}")
    parts = _FILE.fullmatch(os.fspath(name))
    if parts is None:
        return _installed(os.fspath(name))
    offered = problems_in_file(parts["path"])
    chosen = parts["name"] or (next(iter(offered)) if len(offered) == 1 else None)
    if chosen not in offered:
        raise InputError(
            f"{parts['path']} offers {', '.join(offered)}: "
            f"name one, as in {parts['path']}:{next(iter(offered))}"
        )
    return offered[chosen]


def problems_in_file(path: str | os.PathLike[str]) -> dict[str, RegisteredProblem]:
    with blaming(f"the plugin {os.fspath(path)} cannot be loaded"):
        return {
            name: _registered(name, f"{Path(path).name}:{name}", builder)
            for name, builder in builders_of(run_file(Path(path))).items()
        }


def registered_problems() -> Registry:
    """Every installed problem."""
    registry = Registry()
    offers: dict[str, dict[EntryPoint, RegisteredProblem]] = {}
    for entry in entry_points(group="contsym"):
        for name, offered in _load(entry, registry.broken).items():
            offers.setdefault(name, {})[entry] = offered
    for name, rivals in sorted(offers.items()):
        first, *others = sorted(rivals, key=lambda entry: _precedence(entry, name))
        registry[name] = rivals[first]
        registry.broken += [
            f"the plugin {other.value} offers {name!r}, a name that {first.value} already has"
            for other in others
            if rivals[other].builder is not rivals[first].builder
        ]
    return registry


def _installed(name: str) -> RegisteredProblem:
    broken: list[str] = []
    known: list[str] = []
    for entry in sorted(entry_points(group="contsym"), key=lambda entry: _precedence(entry, name)):
        offered = _load(entry, broken)
        if name in offered:
            return offered[name]
        if entry.name == name and not offered:
            raise InputError(broken[-1])
        known += offered
    missing = f"no installed problem is named {name!r}; there are {', '.join(sorted(known))}"
    raise InputError("; ".join([missing, *broken]))


def _precedence(entry: EntryPoint, name: str) -> tuple[bool, bool, bool, str]:
    """The plugin most likely to offer `name` comes first, so that few need importing."""
    foreign = not entry.module.startswith("contsym_plugins.")
    related = name.startswith(entry.name)
    return not related, foreign, entry.name != name, entry.name


def _load(entry: EntryPoint, broken: list[str]) -> dict[str, RegisteredProblem]:
    try:
        with blaming(f"the plugin {entry.name} ({entry.value}) cannot be loaded"):
            builders = builders_of(entry.load())
            return {name: _registered(name, name, builder) for name, builder in builders.items()}
    except InputError as error:
        broken.append(str(error))
        return {}


def _registered(name: str, reference: str, builder: Builder) -> RegisteredProblem:
    options = declared_options(builder)
    data = options.pop(0) if options and options[0].reader else None
    return RegisteredProblem(name, reference, builder, data, {o.name: o for o in options})


def _objects(data: Any) -> int | None:
    """How many things the data offer for clustering."""
    if isinstance(data, Table):
        return len(data.column_labels)
    if isinstance(data, Points):
        return len(data.weights)
    return len(data.source) if isinstance(data, Distortion) else None
