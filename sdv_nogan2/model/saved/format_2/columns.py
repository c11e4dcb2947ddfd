"""Format 2's codecs, made-up columns and their protection."""

from sdv_nogan2.model.saved.packed import TAG, Packed, Upgrade

_KINDS = {"numerical": "number", "datetime": "date", "categorical": "label"}


def _protection(old: Packed) -> Packed:
    """Labels that spell quantities were described as in SDV's metadata."""
    quantities = old.get("quantities", {})
    return old | {"quantities": {name: _reading(metadata) for name, metadata in quantities.items()}}


def _reading(metadata: dict[str, str]) -> Packed:
    decimal_mark = metadata.get("decimal_mark")
    return {
        TAG: "Reading",
        "kind": "amount" if decimal_mark else _KINDS[metadata["sdtype"]],
        "datetime_format": metadata.get("datetime_format"),
        "decimal_mark": decimal_mark,
        "is_measured": False,
    }


UPGRADES: dict[str, Upgrade] = {"Protection": _protection}
