"""Format 2's groups of rows, in one table or across several."""

from sdv_nogan2.model.saved.packed import Upgrade

UPGRADES: dict[str, Upgrade] = {}
