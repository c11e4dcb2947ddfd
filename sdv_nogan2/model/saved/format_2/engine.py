"""Format 2's chains, their models and their calibration."""

from sdv_nogan2.model.saved.packed import TAG, Packed, Upgrade


def _column_view(view: Packed) -> Packed:
    return view | {TAG: "ColumnView"}


def _grouping(grouping: Packed) -> Packed:
    """Its exclusions are in the forests alone, so a swap could give two rows to a unit that has only one time."""
    return grouping | {"may_swap_sizes": False}


UPGRADES: dict[str, Upgrade] = {"Grouping": _grouping, "View": _column_view}
