"""The error that every layer raises for something the user can put right, and the warning of a faulty sample."""


class InputError(ValueError):
    """The `ValueError` for input that you can put right. Its message names the column, the value and the remedy.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import InputError, rake
        >>> try:
        ...     rake(pd.DataFrame({"sex": ["F", "M"]}), {})
        ... except InputError as error:
        ...     print(error)
        There are no totals. Give some, such as {'sex': {'F': 510, 'M': 490}}.
    """


class SampleWarning(UserWarning):
    """A fit's trial sample differs grossly from the real table."""
