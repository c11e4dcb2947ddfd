"""The transformer of a column whose values this package makes up."""

import pandas as pd
from rdt.transformers import BaseTransformer


class UniqueKeys(BaseTransformer):
    """Tells SDV that a column is generated, so that it never reaches the model. Its `MadeUp` gives the values."""

    IS_GENERATOR = True
    INPUT_SDTYPE = "id"
    SUPPORTED_SDTYPES = ["id", "pii"]

    def __init__(self) -> None:
        super().__init__()
        self.output_properties = {None: {"next_transformer": None}}

    def _fit(self, data: pd.Series) -> None:
        return None

    def _transform(self, data: pd.Series) -> None:
        return None
