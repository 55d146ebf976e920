"""The errors that contsym raises on purpose."""


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause."""
