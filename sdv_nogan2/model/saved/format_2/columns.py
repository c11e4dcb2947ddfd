"""Format 2's codecs, made-up columns and their protection."""

from sdv_nogan2.model.saved.packed import Upgrade

UPGRADES: dict[str, Upgrade] = {}
