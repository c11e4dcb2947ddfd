"""Format 2 described the labels that spell quantities as SDV's metadata does."""

import pytest

from sdv_nogan2.columns.reading import Reading
from sdv_nogan2.model.saved.format_2 import upgrade
from sdv_nogan2.model.saved.packed import TAG


@pytest.mark.parametrize(
    "metadata",
    [
        {"sdtype": "numerical"},
        {"sdtype": "numerical", "decimal_mark": ","},
        {"sdtype": "datetime", "datetime_format": "%d/%m/%Y"},
        {"sdtype": "categorical"},
    ],
)
def test_a_quantity_is_read_as_it_was_described(metadata):
    fields = upgrade({TAG: "Protection", "quantities": {"x": metadata}})["quantities"]["x"]
    assert fields.pop(TAG) == "Reading"
    assert Reading(**fields).as_metadata() == metadata
