"""Facts that some rows share and strangers would not: one party's figures, or its combination of labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sdv_nogan2.checks.leaks.secret import CAME_BACK, Leak, Secret
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.agreement import (
    Agreement,
    exact_groups,
    leading_figures,
    led_groups,
)
from sdv_nogan2.columns.people.facts import (
    Sample,
    is_alias,
    is_nested,
)
from sdv_nogan2.columns.people.findings import Others, Personal
from sdv_nogan2.columns.people.profile import Profile
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP

_EXPOSED = "rows agree on it too well to be different people"

_N_DECOYS = 20
"""For each secret. One that a single party holds needs so many to stand out."""

_FLUKES = 0.005
"""Of many values, one or two may be hit by luck although no decoy is."""

_SINGLE_PRECISION = 1e-6
_DOUBLE_PRECISION = 1e-12
_OFTEN = 0.25
_CROWD_SHARE = 0.05
_CROWD_FACTOR = 10


@dataclass(frozen=True, eq=False)
class Records(Secret):
    sample: Sample
    agreement: Agreement
    rows: np.ndarray  # of the sample: one for each record that several units share
    naming: list[Profile]  # the columns that have a label for each record
    are_other_people: bool  # the records are surely people, and not the units

    @property
    def is_surely_personal(self) -> bool:
        """One figure and some labels may be a stratum's weight, or a tariff."""
        return bool(self.naming) or self.agreement.facts.weight != 1

    def leaks(self, made: pd.DataFrame) -> Iterator[Leak]:
        facts = self.agreement.facts
        shown = [column for column in facts.fixed if self.sample.profiles[column].name in made]
        for column in filter(self.sample.is_sparse, shown):
            yield self._figures(column, made)
        for profile in (one for one in self.naming if one.name in made):
            found = profile.values.iloc[self.sample.rows[self.rows]].dropna().isin(made[profile.name])
            # The name of a party that was never seen could not come back.
            yield _weigh(profile.name, found.to_numpy(), [np.zeros(_N_DECOYS * len(found), bool)])
        codes = {column: self._codes(column, made) for column in shown if column in facts.separate}
        kept = {column: one for column, one in codes.items() if self._share_drawn(column, one) > _OFTEN}
        if len(kept) > 1:
            leak = self._combinations(kept)
            # A combination that chance gives most of the time tells nothing about who has it.
            if 2 * leak.by_chance < leak.n_at_risk:
                yield leak

    def _figures(self, column: int, made: pd.DataFrame) -> Leak:
        """Exact values that few records have, against decoys just above and below them."""
        real = np.unique(self.sample.amounts(column)[self._rows_at_risk(self.sample.codes[column])])
        real = real[np.isfinite(real) & (real != 0)]
        profile = self.sample.profiles[column]
        drawn = np.sort(Profile(made[profile.name], profile.read_as, False).amounts)
        tick = self.sample.step(column)
        precision = _SINGLE_PRECISION if "32" in str(profile.values.dtype) else _DOUBLE_PRECISION
        # Prices keep their endings, so some decoys have the same last digits.
        strides = tick, 1 if (real % 1).any() else 100
        steps = np.r_[-_N_DECOYS // 2 : 0, 1 : _N_DECOYS // 2 + 1]
        decoys = [(real[:, None] + stride * steps).ravel() for stride in strides]
        found, *controls = (_are_in(values, drawn, precision, tick) for values in (real, *decoys))
        return _weigh(profile.name, found, controls)

    def _rows_at_risk(self, codes: np.ndarray) -> np.ndarray:
        """Those whose code few records have."""
        n_records = np.bincount(codes[self.agreement.records] + 1)
        return self.rows[n_records[codes[self.rows] + 1] < MIN_GROUP]

    def _codes(self, column: int, made: pd.DataFrame) -> np.ndarray:
        """Of the synthetic rows, numbered as in the sample from 0 for a null; -1 for a value that it lacks."""
        profile = self.sample.profiles[column]
        real_codes, firsts = np.unique(self.sample.codes[column] + 1, return_index=True)
        real = profile.values.iloc[self.sample.rows[firsts]].astype(object)
        drawn = made[profile.name].astype(object)
        is_value = real_codes > 0
        places = pd.Index(real[is_value], object).get_indexer(pd.Index(drawn, object))
        codes = np.r_[real_codes[is_value], -1][places]
        return np.where(drawn.isna(), 0, codes)

    def _share_drawn(self, column: int, drawn: np.ndarray) -> float:
        """Of the real values at risk. A column whose values seldom appear would hide a match in the others."""
        real = self.sample.codes[column, self.rows] + 1
        return np.isin(real[real > 0], drawn).sum() / max(np.count_nonzero(real), 1)

    def _combinations(self, drawn: dict[int, np.ndarray]) -> Leak:
        """Against the same rows with their finest column shuffled, so that its values come back, but apart."""
        columns = sorted(drawn, key=lambda column: self.sample.chances[column])
        real = self.sample.codes[columns][:, self.rows] + 1
        made = np.array([drawn[column] for column in columns])
        n_real = real.shape[1]
        joined = np.concatenate([real, made], axis=1)
        rest = label_columns(joined[1:]) * (joined[0].max() + 2)
        records = rest[:n_real] + real[0]
        rng = np.random.default_rng(0)
        found = np.isin(records, rest[n_real:] + made[0])
        apart = [np.isin(records, rest[n_real:] + rng.permutation(made[0])) for _ in range(_N_DECOYS // 4)]
        names = [self.sample.profiles[column].name for column in sorted(columns)]
        return Leak.weigh(names, found, [np.concatenate(apart)])

    def withhold(self, people: People) -> People:
        return self._as_parties(people, CAME_BACK)

    def withhold_untried(self, people: People) -> People | None:
        """Such people vouch for their own facts in several units, and a trial can miss that by a narrow margin."""
        if not self.are_other_people or 2 * len(self.rows) < len(self.agreement.records):
            return None
        if any(is_nested(one.groups[self.sample.rows], self.agreement.groups) for one in people.others):
            return None
        return self._as_parties(people, _EXPOSED)

    def _as_parties(self, people: People, reason: str) -> People:
        # What is public comes along, or a made-up party could get a zone and keep its borough.
        public = people.of_nobody.intersection(self.sample.fixed_by(self.agreement.groups))
        facts = {*self.agreement.facts.fixed, *public}
        profiles = [self.sample.profiles[column] for column in sorted(facts)]
        groups = self._parties()
        groups = np.where(are_crowds(groups), -1, groups)
        others = Others(groups, [one.name for one in profiles], reason, is_named=bool(self.naming))
        named = {one.name: Personal(one, ~one.is_blank, reason, True) for one in self.naming}
        named |= {name: one for name, one in people.personal.items() if one.is_whole}
        written = {
            one.name: one.as_quantity for one in self._figure_profiles if one.is_label and one.as_quantity
        }
        return replace(
            people,
            others=[*people.others, others],
            personal=people.personal | named,
            quantities=people.quantities | written,
        )

    def withhold_outright(self, people: People, names: list[str]) -> People:
        """Each value at risk counts as a party of its own, so no guess about whose it is can be wrong."""
        sample = self.sample
        groups = exact_groups(sample, [j for j, one in enumerate(sample.profiles) if one.name in names])
        codes = groups[sample.rows]
        shared = np.setdiff1d(codes[self.rows], codes[self._rows_at_risk(codes)])
        groups = np.where(np.isin(groups, shared) | are_crowds(groups), -1, groups)
        others = Others(groups, names, CAME_BACK, is_named=True)
        return replace(people, others=[*people.others, others])

    @property
    def _figure_profiles(self) -> list[Profile]:
        return [self.sample.profiles[j] for j in self.agreement.facts.fixed if self.sample.is_sparse(j)]

    def _parties(self) -> np.ndarray:
        """The coarsest figure leads, since a date of birth outlasts a salary."""
        sample = self.sample
        groups, _, _, facts = self.agreement
        figures = [j for j in filter(sample.is_sparse, facts.fine) if is_alias(sample.codes[j], groups)]
        figures += leading_figures(sample, facts)
        if not figures:
            return exact_groups(sample, facts.fixed)
        lead = min(figures, key=lambda column: sample.n_values[column])
        return led_groups(sample, facts, lead, (one.codes for one in self.naming))


def _weigh(name: str, found: np.ndarray, controls: list[np.ndarray]) -> Leak:
    leak = Leak.weigh([name], found, controls)
    return leak._replace(limit=leak.limit + _FLUKES * leak.n_at_risk)


def are_crowds(groups: np.ndarray) -> np.ndarray:
    """Marks on the rows of groups that dwarf the others, as those with a default value or a cap do."""
    sizes = np.bincount(groups + 1)
    repeated = sizes[1:][sizes[1:] > 1]
    usual = np.median(repeated) if len(repeated) else 1
    return sizes[groups + 1] > max(_CROWD_SHARE * len(groups), _CROWD_FACTOR * usual)


def _are_in(wanted: np.ndarray, drawn: np.ndarray, precision: float, tick: float) -> np.ndarray:
    """`drawn` is sorted. A value that has been through text may be off in its last bits."""
    slack = np.minimum(precision * np.abs(wanted), tick / 4)
    return np.searchsorted(drawn, wanted - slack) < np.searchsorted(drawn, wanted + slack, "right")
