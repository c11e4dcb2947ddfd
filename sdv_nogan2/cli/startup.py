"""Importing SDV, which takes longer than most fits."""

import gc
import sys
from importlib import import_module


def import_sdv() -> None:
    """Keep the garbage collector off the modules' objects, now and at exit: a third of a short command's time."""
    if "sdv" in sys.modules:
        return
    gc.disable()
    try:
        import_module("sdv")
        gc.freeze()
    finally:
        gc.enable()
