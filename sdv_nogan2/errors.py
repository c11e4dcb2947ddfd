"""The error that every layer raises for something the user can put right."""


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
