"""The errors that contsym raises on purpose."""


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause."""


class ProblemMissing(InputError):
    """A diagram was opened without its problem, and the request needs the solver."""
