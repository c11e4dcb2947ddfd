"""The gross differences between a sample and its real table. A fit and the public `check` both ask here.

A difference is a fault only if it is both large enough to change a conclusion, and too large for chance. Errors
count units, not rows, and allow for the number of tests. So a fresh sample of the same population, of any size,
seldom has one.

    reference = Reference(real, descriptions, units)
    faults = reference.faults(made)
"""

from sdv_nogan2.checks.faults.fault import Fault, Kind
from sdv_nogan2.checks.faults.reference import Reference

__all__ = ["Fault", "Kind", "Reference"]
