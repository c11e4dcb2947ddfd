"""Fast, faithful synthesizers for SDV.

Public names load on first use. That keeps `--help` instant, and lets SDV load this package as a
plugin while either of the two is still being imported.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "NoGAN2Synthesizer": "synthesizers.nogan2",
    "BetaIPFSynthesizer": "synthesizers.beta_ipf",
    "detect_metadata": "sdv_versions",
    "NoGAN2SequentialSynthesizer": "synthesizers.sequential",
    "NoGAN2MultiTableSynthesizer": "synthesizers.multi_table",
    "DPNoGAN2Synthesizer": "synthesizers.dp_nogan2",
    "read_database": "files.databases.reading",
    "write_database": "files.databases.writing",
    "DatabaseSchema": "common.database_schema",
    "rake": "raking",
    "load": "synthesizers.storage",
    "InputError": "errors",
    "Term": "engine.moments",
    "Run": "engine.moments",
    "beta_ipf": "ipf",
    "expand_households": "population",
    "weight_households": "population",
    "Control": "population",
    "compare": "comparison",
    "check": "evaluation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "evaluation":
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
