"""The two ways in which a request fails. A message gives the cause, the numbers and the fix."""


class WormError(Exception):
    """Base of every error that is meant for the user."""

    exit_code = 1


class InputError(WormError, ValueError):
    """The input cannot be used."""

    exit_code = 2


class InfeasibleError(WormError):
    """The input is valid, but its goal is out of reach."""
