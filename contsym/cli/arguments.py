"""Groups of arguments that commands share. A parameter of one of these types adds its fields."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import contsym
from contsym.cli.terminal import warn
from contsym.errors import InputError
from contsym.output import require_writable

if TYPE_CHECKING:
    from contsym.problems.base import Problem
    from contsym.problems.registry import RegisteredProblem


def _text(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning)


@dataclass(kw_only=True)
class ReaderOptions:
    """The keywords of the readers in `contsym.data`."""

    layout: Annotated[
        str | None, _text("matrix|long|pairs", "A table, rows of (x, y, count), or raw pairs.")
    ] = None
    header: Annotated[bool | None, Option(help="Whether the first row holds labels.")] = None
    row_labels: Annotated[bool | None, Option(help="Whether the first column does.")] = None
    totals: Annotated[bool | None, Option(help="Whether the margins hold totals.")] = None
    cluster: Annotated[
        str | None, _text("columns|rows", "The side of a table to cluster.  [default: columns]")
    ] = None
    columns: Annotated[str | None, _text("A,B", "The columns to use, by name or position.")] = None
    sheet: Annotated[str | None, _text("NAME", "The worksheet, or array of a .mat or .npz.")] = None
    decimal: Annotated[str | None, _text(".|,", "The decimal mark.")] = None
    weights: Annotated[
        str | None,
        _text("COLUMN|FILE|P,Q", "The weights of points, or the probabilities of a source."),
    ] = None
    key: Annotated[str | None, _text("NAME", "The part of a file with a plain array.")] = None

    def reading(self) -> dict[str, Any]:
        """The options that were given, as keywords for a reader."""
        given = {field.name: getattr(self, field.name) for field in fields(ReaderOptions)}
        if self.weights and "," in self.weights and not Path(self.weights).exists():
            with suppress(ValueError):
                given["weights"] = [float(number) for number in self.weights.split(",")]
        return {name: value for name, value in given.items() if value is not None}


@dataclass(kw_only=True)
class ProblemArguments(ReaderOptions):
    """PROBLEM [DATA], the number of classes, and the options of the reader and of the plugin."""

    problem_words: Annotated[
        list[str] | None,
        Argument(
            metavar="PROBLEM [DATA]",
            help="A name from `contsym problems` or a plugin file; a data file or four-blobs; "
            "then the problem's own options, as --name value.",
        ),
    ] = None
    classes: Annotated[
        str | None,
        _text("N", "The number of classes; a cap, and optional, for a homogeneous cost.",
              "-N", "--classes"),
    ] = None  # fmt: skip
    option: Annotated[
        list[str] | None,
        _text("NAME=VALUE", "An option of the problem whose name this command also uses."),
    ] = None

    @property
    def name(self) -> str:
        """PROBLEM, as it was typed."""
        if not self.problem_words:
            raise InputError("name a problem and its data, as in: id four-blobs -N 4")
        if self.problem_words[0].startswith("-"):
            raise InputError(
                f"there is no option {self.problem_words[0]}; a problem's own go after its name"
            )
        return self.problem_words[0]

    @property
    def possible_files(self) -> list[str]:
        """Every word that may name a file to be read: plugins, data, weights and options."""
        name, *words = self.problem_words or [""]
        plugins = [part.rpartition(".py:")[0] + ".py" for part in name.split(",") if ".py:" in part]
        values = [word.partition("=")[2] for word in (*words, *(self.option or ()))]
        return [*name.split(","), *plugins, *words, *values, self.weights or ""]

    def build(self, name: str | None = None) -> "Problem":
        """The problem that was named; or another, on the same data and options."""
        from contsym.problems.registry import find

        # What a plugin prints must not end up in the JSON.
        with redirect_stdout(sys.stderr):
            registered = find(name or self.name)
            data, options = self._parsed(registered)
            return registered.build(data, **options)

    def _parsed(self, registered: "RegisteredProblem") -> tuple[str | None, dict[str, Any]]:
        options = self.reading() | {"classes": self.classes}
        for pair in self.option or ():
            name, equals, value = pair.partition("=")
            if not equals:
                raise InputError(f"--option takes NAME=VALUE, not {pair!r}")
            options[name.replace("-", "_")] = value
        switches = {name: bool in option.kinds for name, option in registered.options.items()}
        words, files = list(self.problem_words or ())[1:], []
        while words:
            word = words.pop(0)
            if word.startswith("-"):
                options |= _declared(word, words, switches, registered.name)
            else:
                files.append(word)
        if len(files) > 1:
            raise InputError(f"expected one data file, but got {', '.join(files)}")
        return next(iter(files), None), options


def opened(saved: list[str], output: str) -> list["contsym.Diagram"]:
    """The diagrams, once it is known that `output` can be written and is none of them."""
    require_writable(output, saved)
    diagrams = [contsym.load(path) for path in saved]
    for reason in (reason for diagram in diagrams for reason in diagram.reasons):
        warn(f"incomplete: {reason}")
    return diagrams


def _declared(
    word: str, following: list[str], switches: Mapping[str, bool], problem: str
) -> dict[str, Any]:
    """One option of a plugin. Its value, if that is a word of its own, leaves `following`."""
    flag, equals, value = word.partition("=")
    name = flag.removeprefix("--").replace("-", "_")
    if name not in switches and not equals and switches.get(name.removeprefix("no_")):
        return {name.removeprefix("no_"): False}
    if name not in switches:
        own = [f"--{known.replace('_', '-')}" for known in switches if known != "classes"]
        raise InputError(
            f"there is no option {flag}: see --help"
            + (f"; {problem} adds {', '.join(own)}" if own else "")
        )
    if equals or switches[name]:
        return {name: value if equals else True}
    if not following:
        raise InputError(f"{flag} needs a value")
    return {name: following.pop(0)}
