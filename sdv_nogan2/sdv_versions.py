"""Everything that differs between SDV 1.38 and SDV 2.

SDV is imported inside the functions: importing it loads this package's plugin classes, which need
this module whole.
"""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError

IS_SDV_2 = int(version("sdv").split(".")[0]) >= 2
OUTPUT_ARGUMENT = "output_folder_path" if IS_SDV_2 else "output_file_path"


def wrap(frame: pd.DataFrame, table_name: str) -> Any:
    """A table in the form that this SDV's public calls take and return."""
    return {table_name: frame} if IS_SDV_2 else frame


def unwrap(data: Any) -> pd.DataFrame:
    """The table in either version's form: a DataFrame, or a dict of one."""
    if isinstance(data, dict) and len(data) == 1:
        (data,) = data.values()
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a DataFrame or {{table name: DataFrame}}, not {type(data).__name__}.")
    return data


def output_file(table_name: str, *location: Any, **named: Any) -> Path | None:
    """The CSV file that SDV's sampling calls write for their last argument, by position or by its name."""
    if len(location) + len(named) > 1 or named.keys() - {OUTPUT_ARGUMENT}:
        raise TypeError(f"Unexpected arguments {[*location[1:], *named]}. The last one is {OUTPUT_ARGUMENT}.")
    given = next(iter([*location, *named.values()]), None)
    if not given:
        return None
    return Path(given) / f"{table_name}.csv" if IS_SDV_2 else Path(given)


def new_file(path: Any) -> Path | None:
    """The file to write, if any. SDV 1.38 takes "disable" for none."""
    if not path or (not IS_SDV_2 and str(path) == "disable"):
        return None
    if Path(path).exists():
        raise InputError(f"{path} already exists. Remove it, or give another path.")
    return Path(path)


def detect_metadata(frame: pd.DataFrame, table_name: str = "table") -> Any:
    """SDV's own detection of sdtypes and keys."""
    from sdv.metadata import Metadata

    if IS_SDV_2:
        return Metadata.detect_from_dataframes({table_name: frame})
    return Metadata.detect_from_dataframe(frame, table_name)
