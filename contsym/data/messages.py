"""Phrases shared by the readers' errors, notes and summaries."""

from collections.abc import Sequence

from contsym.errors import InputError

_MOST_LISTED = 8
_LONGEST_QUOTE = 40


def option(name: str, value: str | bool) -> str:
    """An option as it is spelled in Python and on the command line."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    return f"{name}={value!r} (--{flag} {value})"


def either_way(name: str, if_true: str, if_false: str) -> str:
    return f"pass {option(name, True)} {if_true}, or {option(name, False)} {if_false}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(quoted(name) for name in names[:_MOST_LISTED])
    return shown + (", …" if len(names) > _MOST_LISTED else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_notes(headline: str, notes: Sequence[str]) -> str:
    return "\n".join([headline, *(f"  {note}" for note in notes)])


def require_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{name} must be one of {listed(choices)}, not {value!r}")
