"""Warnings that point at the user's own line."""

import inspect
import warnings


def warn_user(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the nearest caller outside this package, however deep the call is."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "sdv_nogan2":
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
