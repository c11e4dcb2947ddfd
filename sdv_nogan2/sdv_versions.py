"""Everything that differs between SDV 1.38 and SDV 2.

SDV is imported inside the functions: importing it loads this package's plugin classes, which need
this module whole.
"""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.columns.blind_detection import describe_dtypes
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.detection import detect_tables

SDV_VERSION = version("sdv")
IS_SDV_2 = int(SDV_VERSION.split(".")[0]) >= 2
METADATA_VERSION = "V2" if IS_SDV_2 else "V1"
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
    given = location[0] if location else named.get(OUTPUT_ARGUMENT)
    if not given:
        return None
    if IS_SDV_2:
        return Path(given) / f"{table_name}.csv"
    return Path(given)


def new_file(path: Any) -> Path | None:
    """The file to write, if any. SDV 1.38 takes "disable" for none."""
    if not path or (not IS_SDV_2 and str(path) == "disable"):
        return None
    if Path(path).exists():
        raise InputError(f"{path} already exists. Remove it, or give another path.")
    return Path(path)


def detect_metadata(data: Any, table_name: str = "table", *, read_values: bool = True) -> Any:
    """Make SDV's `Metadata` from the values of one table, or of several related ones.

    SDV's own detection goes by names, and so has latitudes, states and distinct amounts replaced with noise.
    This leaves them to be modelled, and records no real extremes. `compare` and the commands use it when given
    no metadata. For each column, the first rule that fits decides:

    | Values | sdtype |
    |---|---|
    | True and false | `boolean` |
    | Dates and times, also as text, whose format is recorded: month first, if every value allows it | `datetime` |
    | Numbers with fractions, decimals, durations | `numerical` |
    | At most 10 distinct values, at 5 rows or more each on average | `categorical` |
    | Under a name such as `id`, `user_key` or `orderUUID` | `id`, or `categorical` if rows share values as above |
    | Cities and postcodes, by name | `categorical` if rows share them, else made up anew |
    | Text, or long numbers, under a name such as `email`, `phone`, `ssn` or `last_name` | That sdtype, made up anew |
    | Row numbers, or text that is distinct in over 90% of rows, but for states and countries | `id` |
    | Other whole numbers; other text | `numerical`; `categorical` |

    The first `id` that is unique and never missing is the primary key. Relationships between tables are found
    from their columns' names and values. Look the result over: nothing can tell that whole numbers with many
    values are codes. Say so with `metadata.update_column`.

    Args:
        data: A DataFrame, or {table name: DataFrame} of one table or several.
        table_name: The name of a bare DataFrame.
        read_values: False goes by the columns' names and dtypes alone and reads no cell, as differential privacy
            needs. It then finds no keys, no relationships, and no dates that are held as text.

    Returns:
        SDV's `Metadata`.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import detect_metadata
        >>> shops = pd.DataFrame({"shop_id": [7, 9], "latitude": [48.1, 52.5]})
        >>> detect_metadata({"shops": shops}).tables["shops"].columns
        {'shop_id': {'sdtype': 'id'}, 'latitude': {'sdtype': 'numerical'}}
    """
    from sdv.metadata import Metadata

    given = data if isinstance(data, dict) and data else {table_name: data}
    frames = {name: unwrap(one) for name, one in given.items()}
    if not read_values:
        described = {"tables": {name: describe_dtypes(frame.dtypes) for name, frame in frames.items()}}
    elif len(frames) == 1:
        described = {"tables": {name: detect_table(frame) for name, frame in frames.items()}}
    else:
        described = detect_tables(frames)
    return Metadata.load_from_dict(described)
