"""Made-up JSON: documents of the real ones' shape, in which each leaf is drawn by itself."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdv_nogan2.columns.made_up.numbering import UNLIMITED


@dataclass(frozen=True, eq=False)
class Leaves:
    """Numbers, text and the like. They come from a `stock`, or in a `share` of cases from a maker of new ones."""

    stock: np.ndarray  # objects, in proportion to how often they come
    maker: Any = None
    share: float = 0.0

    def draw(self, count: int, rng: np.random.Generator) -> list[Any]:
        values = np.full(count, None, object)
        is_fresh = rng.random(count) < self.share
        if len(self.stock):
            values[:] = rng.choice(self.stock, count)
        if n_fresh := int(is_fresh.sum()):
            counters = np.arange(n_fresh) % self.maker.capacity
            values[is_fresh] = self.maker.make(counters, int(rng.integers(2**62))).tolist()
        return values.tolist()


@dataclass(frozen=True, eq=False)
class Members:
    """Objects."""

    layouts: list[tuple[str, ...]]  # the keys that come together, in their order
    shares: np.ndarray
    values: dict[str, "Choice"]

    def draw(self, count: int, rng: np.random.Generator) -> list[Any]:
        chosen = rng.choice(len(self.layouts), count, p=self.shares)
        objects = [dict.fromkeys(self.layouts[layout]) for layout in chosen]
        for key, choice in self.values.items():
            holders = [one for one in objects if key in one]
            for holder, value in zip(holders, choice.draw(len(holders), rng), strict=True):
                holder[key] = value
        return objects


@dataclass(frozen=True, eq=False)
class Items:
    """Arrays."""

    lengths: np.ndarray
    items: "Choice"

    def draw(self, count: int, rng: np.random.Generator) -> list[Any]:
        lengths = rng.choice(self.lengths, count)
        items = iter(self.items.draw(int(lengths.sum()), rng))
        return [[next(items) for _ in range(length)] for length in lengths]


@dataclass(frozen=True, eq=False)
class Choice:
    """What one place in a document may hold. With no options, it is null."""

    options: list[Leaves | Members | Items]
    shares: np.ndarray

    def draw(self, count: int, rng: np.random.Generator) -> list[Any]:
        if not self.options or not count:
            return [None] * count
        chosen = rng.choice(len(self.options), count, p=self.shares)
        drawn = [iter(one.draw(int(np.sum(chosen == place)), rng)) for place, one in enumerate(self.options)]
        return [next(drawn[place]) for place in chosen]


@dataclass(frozen=True, eq=False)
class Documents:
    root: Choice
    is_compact: bool  # written with no space after a comma or a colon
    capacity: int = UNLIMITED

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        rng = np.random.default_rng([seed, *counters[:1].tolist()])
        separators = (",", ":") if self.is_compact else None
        documents = self.root.draw(len(counters), rng)
        return np.array(
            [json.dumps(one, separators=separators, ensure_ascii=False) for one in documents], object
        )
