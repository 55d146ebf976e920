"""The `contsym` command. Each subcommand is the function `command` of a module in this package."""

from contsym.cli.app import main

__all__ = ["main"]
