"""The hook that a plugin implements, and loading plugins one at a time."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pluggy

from contsym.errors import InputError

Builder = Callable[..., Any]

hookimpl = pluggy.HookimplMarker("contsym")


class _Specification:
    @pluggy.HookspecMarker("contsym")
    def contsym_problems(self) -> None:
        """Return a dict from each problem's name to the function that builds it."""


def builders_of(plugin: object) -> Mapping[str, Builder]:
    """What one plugin offers. Each has its own manager, so that a broken one stops no other."""
    manager = pluggy.PluginManager("contsym")
    manager.add_hookspecs(_Specification)
    manager.register(plugin, "plugin")
    manager.check_pending()
    if not manager.hook.contsym_problems.get_hookimpls():
        raise InputError("it has no function contsym_problems marked with @contsym.hookimpl")
    builders = next(iter(manager.hook.contsym_problems()), None)
    if not (
        isinstance(builders, Mapping)
        and builders
        and all(isinstance(name, str) and callable(build) for name, build in builders.items())
    ):
        raise InputError("contsym_problems must return a dict from names to functions")
    return builders


def run_file(path: Path) -> object:
    """A plugin that is just a file. It may import the modules beside it."""
    if not path.is_file():
        raise InputError("there is no such file")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    # No module of this name stays behind, so the file's functions travel to workers by value.
    return SimpleNamespace(**runpy.run_path(str(path), run_name="contsym_plugin_file"))


@contextmanager
def blaming(culprit: str, *, for_bad_input: bool = True) -> Iterator[None]:
    """Turn whatever a plugin's code raises into an `InputError` that says where."""
    try:
        yield
    except InputError as error:
        if not for_bad_input:
            raise
        raise InputError(f"{culprit}: {error}") from error
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{culprit}: {described(error)}") from error


def described(error: BaseException) -> str:
    """An exception on one line, with the last place in it that is a user's own code, if any."""
    places = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).is_file()]
    libraries = (sys.prefix, sys.base_prefix, f"{Path(__file__).parents[1]}{os.sep}")
    own = [place for place in places if not place.filename.startswith(libraries)]
    text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    if isinstance(error, SyntaxError) or not places:
        return text
    place = (own or places)[-1]
    return f"{text} ({Path(place.filename).name}, line {place.lineno})"
