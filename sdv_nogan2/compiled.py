"""How every numba kernel is compiled, and where it is cached."""

import hashlib
import pickle
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.misc.appdirs import AppDirs

_PACKAGE = Path(__file__).parent
_SETTINGS: Any = numba.config
_IMPORT = re.compile(r"^from sdv_nogan2([\w.]*) import (\w*)", re.MULTILINE)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and cache on disk.

    Kernels release the GIL, so plain threads run them side by side. Fast-math stays off, because it
    would let rows differ between processors.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if _SETTINGS.DISABLE_JIT:
        return compiled
    folder = _cache_folder()
    if folder is None:
        return compiled
    # numba reads this setting as a cache is made. Other packages' kernels must not see ours.
    usual_folder = _SETTINGS.CACHE_DIR
    _SETTINGS.CACHE_DIR = str(folder)
    try:
        compiled._cache = _MendingCache(function)
    finally:
        _SETTINGS.CACHE_DIR = usual_folder
    return compiled


class _MendingCache(FunctionCache):
    """Compiles again where a file is damaged, as by a full disk. Reinstalling would not clear it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (EOFError, pickle.UnpicklingError):
            self.flush()
            return None


@cache
def _cache_folder() -> Path | None:
    """Under NUMBA_CACHE_DIR, or else the user's cache folder. None if it cannot be written to.

    It is never inside the package, where numba would put it: pip removes only the files that it installed,
    and Python takes the folders that remain for an empty package.
    """
    root = _SETTINGS.CACHE_DIR or AppDirs(appname="numba", appauthor=False).user_cache_dir
    folder = Path(root, "sdv_nogan2", source_digest(_PACKAGE))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def source_digest(package: Path) -> str:
    """A digest of the modules that hold kernels, and of those that they import.

    numba watches only a kernel's own file, but compiles in the constants and kernels of others. Without
    this, an upgrade could go on running the old ones.
    """
    watched = set()
    for path in package.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "from sdv_nogan2.compiled import" in source:
            watched.add(path)
            for module, name in _IMPORT.findall(source):
                stem = package.joinpath(*module.split("."))
                watched |= {stem.with_suffix(".py"), stem / f"{name}.py"}
    sources = [path.read_bytes() for path in sorted(watched) if path.is_file()]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]
