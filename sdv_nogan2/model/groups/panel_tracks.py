"""Give a panel its tracks, once the table's chain is learnt."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.engine.counts.track_fit import TrackFitter
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.sizes import family_numbers, places_in
from sdv_nogan2.model.encoding import EngineInput
from sdv_nogan2.model.groups.panel import Panel


def with_tracks(
    panel: Panel, order: np.ndarray, sizes: np.ndarray, engine_input: EngineInput, engine: Engine, seed: int
) -> Panel:
    """`order` lists all the real rows, in units of these `sizes`."""
    turns = np.argsort(order)[engine_input.training.rows]
    units = family_numbers(sizes)[turns]
    fitter = TrackFitter(engine_input.encoded, units, places_in(sizes)[turns], np.random.default_rng(seed))
    settled = {*engine_input.constant, *panel.leading, *panel.inner}
    tracks = {column: fitter.fit(model) for column, model in engine.models.items() if column not in settled}
    return replace(panel, tracks={column: track for column, track in tracks.items() if track})
