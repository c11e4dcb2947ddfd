"""The error that every layer raises for something the user can put right."""


class InputError(ValueError):
    """Bad input. The message names the column, the value and the remedy."""
