"""The gap between two ordered columns as a column of its own, so that a week's stay remains a week."""

import numpy as np

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.remainders import add_formula

_NARROW = 0.5
"""A gap is modelled if it spreads less than this share of either column. A wider one would blur their marginals."""

_SECONDS = 86_400


def add_gap(draft: Draft, lesser: int, greater: int) -> None:
    low, high = draft.amounts(lesser), draft.amounts(greater)
    gaps = high - low
    if np.isnan(gaps).all() or not np.nanstd(gaps) < _NARROW * min(np.nanstd(low), np.nanstd(high)):
        return
    if draft.is_computed(greater) or draft.depends_on([lesser], greater):
        return
    forms = [draft.rulers[column].form for column in (lesser, greater)]
    if isinstance(forms[1], DateForm) and np.nan_to_num(gaps % 1).any():
        is_fine = any(isinstance(form, DateForm) and form.tick in ("ms", "us", "ns") for form in forms)
        add_formula(draft, greater, f"c{lesser} + {{}} / {_SECONDS}", gaps * _SECONDS, 6 * is_fine)
    else:
        places = [form.decimals if isinstance(form, NumberForm) else 0 for form in forms]
        decimals = None if None in places else max(filter(None, places), default=0)
        add_formula(draft, greater, f"c{lesser} + {{}}", gaps, decimals)
