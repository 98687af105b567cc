"""The package's one exception."""


class Error(ValueError):
    """Bad input, with the message that the command would print."""

    __module__ = "rankcast"
