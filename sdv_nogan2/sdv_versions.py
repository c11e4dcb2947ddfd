"""Everything that differs between SDV 1.38 and SDV 2.

SDV is imported inside the functions: importing it loads this package's plugin classes, which need
this module whole.
"""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import detect_table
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


def detect_metadata(data: Any, table_name: str = "table") -> Any:
    """SDV `Metadata` for one table, from its values and, where they bear them out, its column names.

    Unlike SDV's own detection it leaves latitudes, states and distinct amounts to be modelled, and records no
    real extremes. Look the result over: nothing can tell that whole numbers with many values are codes.

    Args:
        data: A DataFrame, or a dict of one, whose key names the table.
        table_name: The name of a bare DataFrame.

    Example:
        >>> shops = pd.DataFrame({"shop_id": [7, 9], "latitude": [48.1, 52.5]})
        >>> detect_metadata({"shops": shops}).tables["shops"].columns
        {'shop_id': {'sdtype': 'id'}, 'latitude': {'sdtype': 'numerical'}}
    """
    from sdv.metadata import Metadata

    table = detect_table(unwrap(data))
    return Metadata.load_from_dict(
        {"tables": {next(iter(data)) if isinstance(data, dict) else table_name: table}}
    )
