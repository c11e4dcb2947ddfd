"""The gap between two ordered columns as a column of its own, so that a week's stay remains a week."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.formulas import Formula

_NARROW = 0.5
"""A gap is modelled if it spreads less than this share of either column. A wider one would blur their marginals."""

_MICROSECONDS = {"days": 86_400e6, "seconds": 1e6, "microseconds": 1}


def add_gap(draft: Draft, lesser: int, greater: int) -> None:
    low, high = draft.amounts(lesser), draft.amounts(greater)
    gaps = high - low
    if np.isnan(gaps).all() or not np.nanstd(gaps) < _NARROW * min(np.nanstd(low), np.nanstd(high)):
        return
    rulers, name = {j: draft.rulers[j] for j in (greater, lesser)}, f"{draft.names[greater]} - {draft.names[lesser]}"
    unit, form = 1.0, NumberForm(np.dtype(float), 0, False)
    if isinstance(rulers[greater].form, DateForm):
        word, unit = next(one for one in _MICROSECONDS.items() if not np.nan_to_num(gaps % one[1]).any())
        name += f", in {word}"
    else:
        decimals = [ruler.form.decimals for ruler in rulers.values() if isinstance(ruler.form, NumberForm)]
        form = replace(form, decimals=None if None in decimals else max(filter(None, decimals), default=0))
    values = pd.Series(gaps / unit, name=name)
    codec = QuantityCodec.fit(values, form, draft.units, draft.formatting._replace(within_range=True))
    if len(codec.low):
        gap = draft.add(values, codec)
        fixed = [gap, *(j for j in rulers if (np.isnan(draft.amounts(j)) == np.isnan(gaps)).all())]
        draft.rules.append(Formula(greater, [(1.0, (lesser,)), (unit, (gap,))], gap, rulers | {gap: codec}, fixed))
