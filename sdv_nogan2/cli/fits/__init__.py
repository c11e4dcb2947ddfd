"""A module for each kind of fit. Its `fit` turns the options into arguments, and calls the model's fit function."""

from typing import Any, NamedTuple

from sdv_nogan2.model.fitted import FittedModel
from sdv_nogan2.model.saved.payload import Recipe


class Outcome(NamedTuple):
    """A result, and how SDV's class would have been made to give it, which is what a saved file says."""

    fitted: FittedModel
    class_name: str
    recipe: Recipe
    n_rows: int | None = None  # of a real table of rows; noisy, with --epsilon
    real: Any = None  # the table or tables that were fitted, to check a sample against; never saved
