"""The check of a finished sample, whoever made it, before it is handed over. It fits nothing, and needs no SDV.

`Checker` reads one real table. It asks `faults` for what moved, `analyses` for the user's own answers, and `leaks`
for what came back, and adds what only a stranger's sample can get wrong: its layout, its units, and plain copies.
"""

from sdv_nogan2.checks.handover.checker import Checker, Findings

__all__ = ["Checker", "Findings"]
