"""The file that `fit` writes and `sample` reads: a saved synthesizer, followed by the layout of its input."""

from pathlib import Path

from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.layout import FileLayout
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.model.fitted import FittedModel
from sdv_nogan2.model.fitted.related import FittedTables
from sdv_nogan2.model.saved.files import NeedsSDVError, load_fitted, save_fitted
from sdv_nogan2.sdv_versions import SDV_VERSION


def save(outcome: Outcome, layout: FileLayout, path: Path) -> None:
    with whole_or_nothing(path) as temporary:
        save_fitted(temporary, outcome.fitted, outcome.class_name, outcome.recipe, SDV_VERSION)
        layout.append_to(temporary)


def load(path: Path) -> tuple[FittedModel, FileLayout]:
    """A file that was saved from Python will do too. Its related tables are then written as CSV."""
    try:
        fitted = load_fitted(path)
    except NeedsSDVError:
        fitted = import_quickly("sdv_nogan2.synthesizers.common").load_result(path)
    if fitted is None:
        raise InputError(f"The synthesizer in {path} has not been fitted. Fit it, and save it again.")
    layout = FileLayout.saved_in(path)
    if isinstance(fitted, FittedTables) and not layout.endings:
        layout = FileLayout(endings=dict.fromkeys(fitted.metadata["tables"], ".csv"))
    return fitted, layout
