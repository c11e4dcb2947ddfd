"""Format 2's rules."""

from sdv_nogan2.model.saved.packed import Upgrade

UPGRADES: dict[str, Upgrade] = {}
