"""Format 2's chains, their models and their calibration."""

from sdv_nogan2.model.saved.packed import Upgrade

UPGRADES: dict[str, Upgrade] = {}
