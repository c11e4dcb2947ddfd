"""Tell real families from drawn ones, so that the likeliest of several drawn can be kept.

Small errors in each step add up along a family: it wanders too far, or in time takes every label. A critic sees
whole families. Keeping candidates in proportion to its odds is importance resampling, and breaks no rule, since
each candidate keeps them all. It is learnt like any column, so it knows only what many units share.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.nogan2.counts.chain import systematic
from sdv_nogan2.people.protection import UNIT, Protection
from sdv_nogan2.related.drawer import Additions, Drawer, Given, add_given
from sdv_nogan2.related.values import Values, scores
from sdv_nogan2.rules.draft import Draft

import os
N_CANDIDATES = int(os.environ.get("K",6))
_SHARPNESS = float(os.environ.get("G",1.5))
"""Its odds were shrunk, and a few candidates cannot give them their full effect, so they are raised to this power."""

_IS_REAL = "(is real)"
_LEAST_GAIN = 0.003


def summarise(codecs: Mapping[str, Codec], values: Values, sizes: np.ndarray) -> Values:
    """What each family is like as a whole. Every one has two rows or more."""
    starts, families = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    found = {"(rows)": sizes * 1.0}

    def mean(column: np.ndarray) -> np.ndarray:
        return np.add.reduceat(column, starts) / sizes

    for name, codec in codecs.items():
        column, scored = np.nan_to_num(values[name], nan=-1e300), scores(codec, values[name])
        is_new = np.diff(column[np.lexsort((column, families))], prepend=np.nan) != 0
        is_new[starts] = True
        found[f"(distinct) {name}"] = mean(1.0 * is_new) * (sizes if isinstance(codec, CategoryCodec) else 1)
        found |= {f"(mean {n}) {name}": mean(one) for n, one in enumerate(scored.T)}
        if not isinstance(codec, CategoryCodec):
            ranks = scored[:, 0]
            steps = np.abs(np.diff(ranks, prepend=0))
            steps[starts] = 0
            found[f"(least) {name}"] = least = np.minimum.reduceat(ranks, starts)
            found[f"(greatest) {name}"] = greatest = np.maximum.reduceat(ranks, starts)
            found[f"(span) {name}"] = greatest - least
            found[f"(mean step) {name}"] = mean(steps) * sizes / (sizes - 1)
    return found


@dataclass(frozen=True, eq=False)
class Critic:
    judge: Drawer

    @classmethod
    def fit(
        cls, real: Values, drawn: Values, families: np.ndarray, units: np.ndarray, settings: Settings
    ) -> "Critic | None":
        """From summaries. The drawn families are for these real `families`. None if it cannot tell them apart."""
        given = {name: Given(np.r_[real[name], drawn[name]].round(3), "numerical") for name in real}
        is_real = np.arange(len(units) + len(families)) < len(units)
        frame = pd.DataFrame({_IS_REAL: is_real, UNIT: np.r_[units, units[families]]})

        def add(draft: Draft) -> None:
            for name, one in given.items():
                add_given(draft, name, one)

        table = Protected(frame, {_IS_REAL: {"sdtype": "boolean"}}, Protection())
        additions = Additions(add, list(given), has_history=True)
        judge = Drawer.fit(table, {_IS_REAL: CategoryCodec.fit(frame[_IS_REAL])}, {}, additions, settings)
        if os.environ.get("V"):
            x=judge.model.engine.models[0]; print("   critic", round(x.gains.sum(),3), {judge.model.names[a]:round(float(g),3) for a,g in sorted(zip(x.parents,x.gains),key=lambda z:-z[1])[:5]})
        return cls(judge) if judge.model.engine.models[0].gains.sum() > _LEAST_GAIN else None

    def choose(self, candidates: Values, rng: np.random.Generator) -> np.ndarray:
        """One of each family's, whose summaries come together."""
        chances = self.judge.chances(_IS_REAL, candidates) + 1e-6
        odds = (chances[:, 1] / chances[:, 0]).reshape(-1, N_CANDIDATES) ** _SHARPNESS
        return systematic(odds / odds.sum(1, keepdims=True), 1, rng)
