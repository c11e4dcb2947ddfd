"""The loss of Granville (2023), "NoGAN2": correlations between transformed columns.

`fit_moments` measures them on the training rows, and `resample` swaps values within the columns of
a table until it has them too.
"""

from sdv_nogan2.engine.moments.model import Correlations
from sdv_nogan2.engine.moments.moments_fit import fit_moments
from sdv_nogan2.engine.moments.resampling import Resampled, resample
from sdv_nogan2.engine.moments.settings import Run, Term, check_settings

__all__ = ["Correlations", "Resampled", "Run", "Term", "check_settings", "fit_moments", "resample"]
