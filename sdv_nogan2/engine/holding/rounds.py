"""Draw spare units and exchange them in, round by round, until a sample meets its targets or enough were drawn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import lanes
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding import exchange
from sdv_nogan2.engine.holding.counts import KeptCounts
from sdv_nogan2.engine.holding.rare_labels import RareLabels
from sdv_nogan2.engine.holding.statistics import HeldTargets
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.sizes import first_rows, rows_of

_SHORTLISTED_ONE_IN = 16
"""Of a large block, since each round reads all of it."""


class Draw(NamedTuple):
    """Some rows, before and after they were filled."""

    asked: EncodedTable
    drawn: EncodedTable

    def take(self, rows: np.ndarray) -> "Draw":
        return Draw(self.asked.take(rows), self.drawn.take(rows))

    def followed_by(self, other: "Draw") -> "Draw":
        drawn = EncodedTable.joined([self.drawn, other.drawn])
        drawn.history = self.drawn.history
        drawn.correlations = self.drawn.correlations
        return Draw(EncodedTable.joined([self.asked, other.asked]), drawn)


class Seats(NamedTuple):
    """What may take the place of what. A sample's units keep their places and their sizes."""

    sizes: np.ndarray  # of the units, whose rows come together
    kinds: np.ndarray  # a label for each unit. Those of one kind have the same size, and were asked the same
    redraw: Callable[[Draw, np.ndarray], Draw]  # a new unit for each of these places, which may repeat
    key: Sequence[int] = ()  # columns in which no two rows may agree, if each unit is one row


def row_seats(engine: Engine, asked: EncodedTable, key: Sequence[int], rng: np.random.Generator) -> Seats:
    """Each row may give way to one that was asked the same."""

    def redraw(draw: Draw, places: np.ndarray) -> Draw:
        twins = draw.asked.take(places)
        return Draw(twins, engine.fill(twins.copy(), Strata.rough(len(places)), rng))

    lows = [bounds[0] for bounds in asked.bounds.values()]
    asked_of_rows = [*lows, *asked.exact.values(), *asked.novel.values()]
    asked_of_rows += [noise[0] for noise in asked.noise.values()]
    codes = [pd.factorize(cells)[0] for cells in asked_of_rows]
    kinds = label_columns(np.array(codes, np.intp).reshape(-1, asked.n_rows))
    return Seats(np.ones(asked.n_rows, np.intp), kinds, redraw, key)


class Holder:
    """Holds one block of a sample. Its `counts` are made from the same `draw`."""

    def __init__(
        self, targets: Sequence[HeldTargets], counts: KeptCounts, draw: Draw, rng: np.random.Generator
    ) -> None:
        self.draw = draw
        self._targets = targets
        self._counts = counts
        self._rng = rng
        n_rows = draw.drawn.n_rows
        sums = [one.sums(draw.drawn) for one in targets]
        self._ends = np.cumsum([len(one) for one in sums])
        # An error of 1 is then a standard error of this block, for a target of the usual tolerance.
        priorities = [tuning.HELD_TOLERANCE / one.tolerance for one in targets]
        self._scales = (np.repeat(priorities, np.diff(self._ends, prepend=0)) / np.sqrt(n_rows)).astype(
            np.float32
        )
        self._errors = lanes.zeros(lanes.padded(len(self._scales)))
        self._errors[: len(self._scales)] = np.concatenate(sums) * self._scales
        self._count_errors = (counts.at_first - counts.wanted).astype(np.float32)
        # A block that is larger than the real table need be no closer to it than one of its size.
        self._allowed = [tuning.HELD_TOLERANCE**2 * max(n_rows / one.n_rows, 1) for one in targets]

    def hold(self, seats: Seats) -> None:
        n_units = len(seats.sizes)
        unit_size = seats.sizes.mean()
        n_listed = max(int(tuning.SHORTLIST_ROWS / unit_size), n_units // _SHORTLISTED_ONE_IN, 4)
        rare = RareLabels(self.draw.drawn, self._counts.columns, seats.sizes, self._rng)
        # A model's errors shrink with the root of its real units, and so does the share to exchange.
        n_real = self._targets[0].n_rows / unit_size
        n_counted = n_units * min(1, np.sqrt(tuning.FULLY_HELD_UNITS / n_real))
        n_drawn = 0
        while (n_left := self._most_spare() * n_counted - n_drawn) >= 1:
            # The errors' length, for one row, says how choosy the exchange must be.
            distance = np.linalg.norm(self._errors) / np.sqrt(self.draw.drawn.n_rows)
            n_wanted = max(
                tuning.SPARE_FOR_DISTANCE * distance * n_units, tuning.FEWEST_SPARE / unit_size, n_drawn
            )
            if n_wanted > n_left / 2:
                n_wanted = n_left
            n_spare = max(int(min(n_wanted, tuning.SPARE_FOR_A_LISTED * n_listed)), 1)
            self._exchange(seats, rare, n_spare, n_listed)
            n_drawn += n_spare

    def _shortlist(self, encoded: EncodedTable, sizes: np.ndarray, n_listed: int, sign: int) -> np.ndarray:
        """In random order, the units that add most to the errors or, with a `sign` of -1, take most from them."""
        if len(sizes) <= n_listed:
            return self._rng.permutation(len(sizes))
        errors = np.split(self._errors[: len(self._scales)] * self._scales, self._ends)
        slopes = [one.slopes(encoded, own) for one, own in zip(self._targets, errors, strict=False)]
        merits = sign * np.add.reduceat(np.sum(slopes, axis=0), first_rows(sizes))
        return self._rng.permutation(np.argpartition(-merits, n_listed)[:n_listed])

    def _most_spare(self) -> float:
        """The most that any unmet target is worth, for each unit. 0 once all are met."""
        parts = np.split(self._errors, self._ends)
        worths = [0.0]
        for target, errors, allowed in zip(self._targets, parts, self._allowed, strict=False):
            if np.mean(errors**2) > allowed:
                worths.append(target.most_spare)
        return max(worths)

    def _exchange(self, seats: Seats, rare: RareLabels, n_spare: int, n_listed: int) -> None:
        """One round, between the kept units that do most harm and the spare ones that would do most good."""
        places = self._shortlist(self.draw.drawn, seats.sizes, n_listed, 1)
        twins = np.resize(places, n_spare)
        spare = seats.redraw(self.draw, twins)
        listed = self._shortlist(spare.drawn, seats.sizes[twins], n_listed, -1)
        everyone = self.draw.followed_by(spare.take(rows_of(listed, seats.sizes[twins])))
        twins = twins[listed]
        sizes = np.r_[seats.sizes, seats.sizes[twins]]
        units = np.r_[places, len(seats.sizes) + np.arange(len(twins))]
        offered = everyone.drawn.take(rows_of(units, sizes))
        kinds = seats.kinds[np.r_[places, twins]]
        if seats.key:
            kinds = _keyed_kinds(everyone.drawn, seats, places, twins)
        signatures = pd.factorize(rare.signatures(offered, sizes[units]))[0]
        seating = _seat(label_columns(np.array([kinds, signatures])), len(places))
        first_seats = places[seating.kept]

        self._descend(self._candidates(offered, sizes[units]), seating)
        chosen = np.arange(len(seats.sizes))
        chosen[first_seats] = units[seating.kept]
        self.draw = everyone.take(rows_of(chosen, sizes))

    def _candidates(self, offered: EncodedTable, sizes: np.ndarray) -> exchange.Candidates:
        parts = [one.deviations(offered) for one in self._targets]
        deviations = parts[0] if len(parts) == 1 else np.hstack(parts)
        if len(sizes) < len(deviations):
            deviations = np.add.reduceat(deviations, first_rows(sizes))
        scaled = lanes.zeros(len(sizes), len(self._errors))
        np.multiply(deviations, self._scales, out=scaled[:, : len(self._scales)])
        return exchange.Candidates(scaled, np.r_[0, np.cumsum(sizes)], self._counts.cells(offered))

    def _descend(self, candidates: exchange.Candidates, seating: exchange.Seating) -> None:
        errors = exchange.Errors(self._errors, self._count_errors, self._counts.weights)
        losses = np.empty(len(candidates.deviations), np.float32)
        exchange.own_losses(candidates, errors.weights, losses)
        for turn in range(tuning.EXCHANGE_SWEEPS):
            n_exchanges = exchange.sweep(candidates, losses, errors, seating, turn)
            if not n_exchanges or not self._most_spare():
                break


def _seat(kinds: np.ndarray, n_kept: int) -> exchange.Seating:
    """The first `n_kept` units are kept. A spare one of a kind that none of those has is left out."""
    labels, kept_kinds = np.unique(kinds[:n_kept], return_inverse=True)
    spare = n_kept + np.flatnonzero(np.isin(kinds[n_kept:], labels))
    spare_kinds = np.searchsorted(labels, kinds[spare])
    return exchange.Seating(
        np.argsort(kept_kinds, kind="stable"),
        spare[np.argsort(spare_kinds, kind="stable")],
        np.r_[0, np.cumsum(np.bincount(kept_kinds))],
        np.r_[0, np.cumsum(np.bincount(spare_kinds, minlength=len(labels)))],
    )


def _keyed_kinds(everyone: EncodedTable, seats: Seats, places: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Each kept row is a kind of its own, so that no key comes twice.

    A spare row may replace the row that has its key. If none has, it may replace the first twin of a row that has.
    """
    n_kept = len(seats.sizes)
    keys = label_columns(np.array([everyone.segments(column) for column in seats.key]))
    owners = np.r_[np.arange(n_kept), twins]
    _, firsts = np.unique(keys, return_index=True)
    replaced = owners[firsts[keys[n_kept:]]]
    is_alike = seats.kinds[replaced] == seats.kinds[twins]
    return np.r_[places, np.where(is_alike, replaced, -1)]
