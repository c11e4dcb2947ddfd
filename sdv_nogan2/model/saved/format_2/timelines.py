"""Format 2 spread a unit's rows between its first and last times, with gaps that were drawn at random.

Today's model of times is fitted to rows that are laid out in that way.
"""

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.sizes import family_numbers, first_rows, places_in
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.groups.aggregates import Pick
from sdv_nogan2.model.groups.families import sums_before
from sdv_nogan2.model.groups.panel_times import PanelTimes, RealTimes, rank_codec
from sdv_nogan2.model.groups.values import from_encoded
from sdv_nogan2.model.saved.packed import Packed
from sdv_nogan2.model.saved.records import pack, unpack
from sdv_nogan2.model.settings import Settings

_N_ROWS = 20_000


def panel_times(timeline: Packed, model: Packed) -> Packed:
    codecs, engine, grouping, gaps = unpack(
        [model["codecs"], model["engine"], model["grouping"], timeline["gaps"]]
    )
    rng = np.random.default_rng(0)
    layout = engine.lay_out(engine.plan(_N_ROWS, rng), Strata.afresh(_N_ROWS, rng), grouping, rng)
    encoded = engine.ask(layout, grouping, rng)

    column = timeline["column"]
    is_ranked = isinstance(codecs[column], CategoryCodec)
    codec = rank_codec(codecs[column]) if is_ranked else codecs[column]
    starts = first_rows(layout.sizes)
    first, last = [encoded.amounts(timeline[end], codecs[timeline[end]])[starts] for end in ("first", "last")]
    times = RealTimes(column, is_ranked, codec, _spread(codec, gaps, first, last, layout.sizes, rng))

    of_units = {one: (codecs[one], from_encoded(encoded, one, codecs[one])) for one in grouping.columns[1:]}
    units = Units(family_numbers(layout.sizes), len(layout.sizes))
    # Rules and other columns were learnt from a unit's first and last times, so its rows must have them.
    ends = [Pick(codecs[timeline[end]], codec, end) for end in ("first", "last") if not is_ranked]
    return pack(PanelTimes.fit([times], of_units, units, Settings(), ends))


def _spread(
    codec: QuantityCodec,
    gaps: QuantityCodec,
    first: np.ndarray,
    last: np.ndarray,
    sizes: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each row follows the one before by the least gap, and by a share of the time that its unit has to spare."""
    ticks = codec.form.ticks
    least = gaps.extent[0]
    places = places_in(sizes)
    extras = (gaps.measure(gaps.marginal.quantiles(rng.random(len(places)))) - least) * (places > 0)
    spare = np.maximum(ticks(last) - ticks(first) - (sizes - 1) * least, 0)
    scales = spare / np.maximum(np.add.reduceat(extras, first_rows(sizes)), 1e-300)
    delays = (sums_before(extras, np.arange(len(places)), places) + extras) * np.repeat(scales, sizes)

    earliest, latest = ticks(np.array(codec.extent))
    starts = np.maximum(np.minimum(ticks(first), latest - (sizes - 1) * least), earliest)
    if earliest.dtype.kind == "i":
        delays = np.floor(delays / codec.step + 1e-9) * codec.step
    return codec.form.amounts((np.repeat(starts, sizes) + places * least + delays).astype(earliest.dtype))
