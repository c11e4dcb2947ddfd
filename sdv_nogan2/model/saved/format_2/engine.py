"""Format 2's chains, their models and their calibration."""

from sdv_nogan2.model.saved.packed import TAG, Packed, Upgrade


def _column_view(view: Packed) -> Packed:
    return view | {TAG: "ColumnView"}


UPGRADES: dict[str, Upgrade] = {"View": _column_view}
