"""A table that passes through as it is. Only how popular its rows are is learnt."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.groups.families import sums_by
from sdv_nogan2.model.groups.values import to_values
from sdv_nogan2.model.related.kinship import Ancestors, count_of
from sdv_nogan2.model.related.parts import KeptTable
from sdv_nogan2.model.related.real_tables import RealTables

WHICH = "(which)"
_SHORT_LIST = 50


def keep_table(real: RealTables, name: str) -> KeptTable:
    frame = real.tables[name][real.schema.sampled_columns(name)]
    counts = {
        count_of(link): _popularity(real.parents[link], real.roots(link.child), len(frame))
        for link in real.schema.links_to(name)
        if link.child not in real.schema.kept
    }

    codecs: dict[str, Codec] = {}
    if counts and 1 < len(frame) <= _SHORT_LIST:
        # To its children a row of a short list is a category, whatever its columns say. The commonest come first.
        ranks = np.argsort(np.argsort(-np.sum(list(counts.values()), axis=0), kind="stable"))
        frame = frame.assign(**{WHICH: ranks})
        codecs[WHICH] = CategoryCodec.fit(frame[WHICH], ordered=False)
    for column, metadata in real.schema.own_table(name)["columns"].items():
        is_alias = WHICH in codecs and metadata["sdtype"] == "categorical" and frame[column].is_unique
        if metadata["sdtype"] in MODELLED_SDTYPES and not is_alias:
            description = replace(Description.read(metadata), is_public=True)
            codecs[column] = fit_codec(frame[column], description, Units.single(len(frame)), Formatting())

    ancestors: Ancestors = {}
    for link in real.schema.links_from(name):
        ancestors |= real.through(link)
    real.add(
        name, codecs, {column: to_values(codec, frame[column]) for column, codec in codecs.items()}, ancestors
    )
    return KeptTable(frame, codecs, counts)


def _popularity(parents: np.ndarray, roots: np.ndarray, n_parents: int) -> np.ndarray:
    """Each public row's children. Rows that few root entities chose share theirs evenly, and hide who chose which."""
    counts = sums_by(parents, None, n_parents).astype(float)
    is_rare = Units.labelled(roots).count(parents + 1, n_parents + 1)[1:] < MIN_GROUP
    if is_rare.any():
        counts[is_rare] = counts[is_rare].mean()
    return counts
