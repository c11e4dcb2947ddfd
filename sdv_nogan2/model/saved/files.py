"""Write and read the file of a synthesizer without importing SDV, which takes longer than most fits.

The file is the pickle that SDV's class would make of itself. Loaded in the usual way, it calls
`synthesizers.storage.begin_loading(format_version, synthesizer_class)`, and gives the result its payload as state.
"""

import datetime
import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cloudpickle

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.fitted import FittedModel
from sdv_nogan2.model.fitted.private import FittedPrivateTable
from sdv_nogan2.model.fitted.related import FittedTables
from sdv_nogan2.model.fitted.sequences import FittedSequences
from sdv_nogan2.model.fitted.table import FittedTable
from sdv_nogan2.model.saved import records
from sdv_nogan2.model.saved.payload import Provenance, Recipe, in_current_format, make_payload

_ADAPTER = "sdv_nogan2.synthesizers"
_BEGIN_LOADING = f"{_ADAPTER}.storage", "begin_loading"
_MODULES = {
    "NoGAN2Synthesizer": f"{_ADAPTER}.nogan2",
    "BetaIPFSynthesizer": f"{_ADAPTER}.beta_ipf",
    "DPNoGAN2Synthesizer": f"{_ADAPTER}.dp_nogan2",
    "NoGAN2SequentialSynthesizer": f"{_ADAPTER}.sequential",
    "NoGAN2MultiTableSynthesizer": f"{_ADAPTER}.multi_table",
}
"""Where files say that each class is. These paths are part of every format."""

_RESULTS: dict[str, Any] = {
    "NoGAN2Synthesizer": FittedTable,
    "BetaIPFSynthesizer": FittedTable,
    "DPNoGAN2Synthesizer": FittedPrivateTable,
    "NoGAN2SequentialSynthesizer": FittedSequences,
    "NoGAN2MultiTableSynthesizer": FittedTables,
}


class NeedsSDVError(Exception):
    """The file holds objects of SDV's, or is not of one of our classes. `sdv_nogan2.load` may still read it."""


def save_fitted(path: Path, fitted: FittedModel, class_name: str, recipe: Recipe, sdv_version: str) -> None:
    """Write a file that loads as the class of that name, as if it had been made by `recipe` and then fitted."""
    today = datetime.date.today().isoformat()
    synthesizer_id = f"{class_name}_{sdv_version}_{uuid.uuid4().hex}"
    provenance = Provenance(synthesizer_id, today, True, today, sdv_version, None)
    state = cloudpickle.dumps(make_payload(recipe, provenance, fitted))
    # A pickler imports whatever it names, so the few instructions around the state are written by hand.
    # BUILD takes the place of the state's STOP, byte for byte, so the length of its last frame still holds.
    instructions = [
        _name_instruction(*_BEGIN_LOADING),
        pickle.BININT1 + bytes([records.FORMAT_VERSION]),
        _name_instruction(_MODULES[class_name], class_name),
        pickle.TUPLE2 + pickle.REDUCE,
        state.removesuffix(pickle.STOP),
        pickle.BUILD + pickle.STOP,
    ]
    with path.open("wb") as file:
        file.writelines(instructions)


def _name_instruction(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def load_fitted(path: Path) -> FittedModel | None:
    """The fitted object in a file, or None if it was saved before a fit. Like any pickle, it must be trusted."""
    with plain_errors(path), path.open("rb") as file:
        found = _UnpicklerWithoutSDV(file).load()
    if not isinstance(found, _StandIn):
        raise NeedsSDVError
    payload = in_current_format(found.payload, found.format_version)
    if payload["sdv_objects"]:
        raise NeedsSDVError
    if payload["fit"] is None:
        return None
    return _RESULTS[found.class_name].from_payload(payload["fit"])


@contextmanager
def plain_errors(path: str | Path) -> Iterator[None]:
    """Turn the many errors of a pickle that cannot be read into one."""
    if not Path(path).is_file():
        raise InputError(f"There is no file at {path}. Give the path of a saved synthesizer.")
    try:
        yield
    except (EOFError, pickle.UnpicklingError, UnicodeDecodeError, ImportError, AttributeError) as error:
        raise InputError(
            f"{path} is cut short, is not a saved synthesizer, or needs a module that is not installed "
            f"({error}). Copy the file again, or fit and save anew."
        ) from error


class _StandIn:
    """Takes the place of `begin_loading`, and of the synthesizer that it would return."""

    def __init__(self, format_version: int, class_name: Any) -> None:
        records.check_version(format_version)
        if format_version == 1 or class_name not in _MODULES:
            raise NeedsSDVError
        self.format_version = format_version
        self.class_name = class_name

    def __setstate__(self, payload: dict[str, Any]) -> None:
        self.payload = payload


class _UnpicklerWithoutSDV(pickle.Unpickler):
    """Stops at the first name that would import SDV."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._n_names = 0

    def find_class(self, module: str, name: str) -> Any:
        self._n_names += 1
        if self._n_names == 1 and (module, name) == _BEGIN_LOADING:
            return _StandIn
        if self._n_names == 2 and module.startswith(_ADAPTER):
            return name
        if self._n_names <= 2 or module.startswith(_ADAPTER) or module.partition(".")[0] in ("sdv", "rdt"):
            raise NeedsSDVError
        return super().find_class(module, name)
