"""Survey weights that meet known totals: raking, and its kin in the beta divergence."""

from sdv_nogan2.ipf.raking.result import Raking
from sdv_nogan2.ipf.raking.weighting import rake

__all__ = ["Raking", "rake"]
