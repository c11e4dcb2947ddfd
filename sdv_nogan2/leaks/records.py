"""Facts that some rows share and strangers would not: one party's figures, or its combination of labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations

import numpy as np
import pandas as pd

from sdv_nogan2.leaks.secret import CAME_BACK, Leak, Secret
from sdv_nogan2.nogan2.labelling import label_columns
from sdv_nogan2.nogan2.units import MIN_GROUP, Units
from sdv_nogan2.people import People
from sdv_nogan2.people.agreement import (
    MAX_ANCHORS,
    Agreement,
    find_agreements,
    find_led_agreements,
    is_chance,
    is_looked_up,
    is_telling,
    repeating,
    twins_are_ordinary,
)
from sdv_nogan2.people.facts import (
    CROWD,
    LONG_LIST,
    MIN_LEVELS,
    Sample,
    ends_of_groups,
    filled_in,
    is_alias,
    typical_size,
)
from sdv_nogan2.people.findings import Others, Personal
from sdv_nogan2.people.profile import Profile
from sdv_nogan2.people.public import are_birthdays, is_calendar
from sdv_nogan2.people.twins import are_people

_N_DECOYS = 20
"""For each secret. One that a single party holds needs so many to stand out."""

_FLUKES = 0.005
"""Of many figures, one or two may be hit by luck although no decoy is."""

_CROWD_SHARE = 0.05
_CROWD_FACTOR = 10
_PAIRED_LABELS = 4


@dataclass(frozen=True, eq=False)
class Records(Secret):
    sample: Sample
    agreement: Agreement
    rows: np.ndarray  # of the sample: one for each record that several units share
    naming: list[Profile]  # the columns that have a label for each record

    def leaks(self, made: pd.DataFrame) -> Iterator[Leak]:
        facts = self.agreement.facts
        shown = [column for column in facts.fixed if self.sample.profiles[column].name in made]
        for column in filter(self.sample.is_sparse, shown):
            yield self._figures(column, made)
        for profile in (one for one in self.naming if one.name in made):
            found = profile.values.iloc[self.sample.rows[self.rows]].dropna().isin(made[profile.name])
            # The name of a party that was never seen could not come back.
            yield Leak.weigh([profile.name], found.to_numpy(), [np.zeros(_N_DECOYS * len(found), bool)])
        codes = {column: self._codes(column, made) for column in shown if column in facts.separate}
        kept = {column: one for column, one in codes.items() if np.mean(one >= 0) > 0.5}
        if len(kept) > 1:
            leak = self._combinations(kept)
            # A combination that chance gives most of the time tells nothing about who has it.
            if 2 * leak.by_chance < leak.n_at_risk:
                yield leak

    def _figures(self, column: int, made: pd.DataFrame) -> Leak:
        """Exact values that few records have, against the next ones above and below them."""
        codes = self.sample.codes[column] + 1
        is_own = np.bincount(codes[self.agreement.records])[codes[self.rows]] < MIN_GROUP
        real = np.unique(self.sample.amounts(column)[self.rows[is_own]])
        real = real[np.isfinite(real) & (real != 0)]
        profile = self.sample.profiles[column]
        drawn = np.sort(Profile(made[profile.name], profile.read_as, False).amounts)
        tick = self.sample.step(column)
        steps = np.r_[-_N_DECOYS // 2 : 0, 1 : _N_DECOYS // 2 + 1]
        decoys = (real[:, None] + tick * steps).ravel()
        leak = Leak.weigh([profile.name], _are_in(real, drawn, tick), [_are_in(decoys, drawn, tick)])
        return leak._replace(limit=leak.limit + _FLUKES * leak.n_at_risk)

    def _codes(self, column: int, made: pd.DataFrame) -> np.ndarray:
        """Of the synthetic rows, numbered as in the sample from 0 for a null; -1 for a value that it lacks."""
        profile = self.sample.profiles[column]
        real_codes, firsts = np.unique(self.sample.codes[column] + 1, return_index=True)
        real = profile.values.iloc[self.sample.rows[firsts]].astype(object)
        drawn = made[profile.name].astype(object)
        codes = np.r_[real_codes[real_codes > 0], -1][pd.Index(real[real_codes > 0]).get_indexer(drawn)]
        return np.where(drawn.isna(), 0, codes)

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
        profiles = [self.sample.profiles[column] for column in self.agreement.facts.fixed]
        groups = self._parties()
        groups = np.where(_are_crowds(groups), -1, groups)
        others = Others(groups, [one.name for one in profiles], CAME_BACK, is_named=bool(self.naming))
        named = {one.name: Personal(one, ~one.is_blank, CAME_BACK, True) for one in self.naming}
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

    @property
    def _figure_profiles(self) -> list[Profile]:
        return [self.sample.profiles[j] for j in self.agreement.facts.fixed if self.sample.is_sparse(j)]

    def _parties(self) -> np.ndarray:
        """Of all the table's rows. Where a figure tells them apart, a slip in another column hides no row."""
        sample = self.sample
        facts = self.agreement.facts
        figures = [
            j for j in facts.fine if sample.is_sparse(j) and is_alias(sample.codes[j], self.agreement.groups)
        ]
        exact = label_columns(np.array([sample.profiles[column].codes for column in facts.fixed]))
        blank = exact[
            sample.rows[~is_telling(sample, [j for j in facts.fixed if j not in figures] or figures)]
        ]
        exact[np.isin(exact, blank)] = -1
        if not figures:
            return exact
        figure = sample.profiles[figures[0]]
        groups = figure.factors.spread(np.where(figure.amounts == 0, -1, np.arange(len(figure.labels))), -1)
        groups = filled_in(groups, chain((one.codes for one in self.naming), sample.figures(facts)))
        return np.where((groups < 0) & (exact >= 0), groups.max() + 1 + exact, groups)


def _are_crowds(groups: np.ndarray) -> np.ndarray:
    """Marks on the rows of groups that dwarf the others, as those with a default value or a cap do."""
    sizes = np.bincount(groups + 1)
    repeated = sizes[1:][sizes[1:] > 1]
    usual = np.median(repeated) if len(repeated) else 1
    return sizes[groups + 1] > max(_CROWD_SHARE * len(groups), _CROWD_FACTOR * usual)


def _are_in(wanted: np.ndarray, drawn: np.ndarray, tick: float) -> np.ndarray:
    """`drawn` is sorted. A value that has been through text may be off in its last bits."""
    slack = np.minimum(1e-12 * np.abs(wanted), tick / 4)
    return np.searchsorted(drawn, wanted - slack) < np.searchsorted(drawn, wanted + slack, "right")


def find_records(sample: Sample, usable: list[int], units: Units) -> Iterator[Records]:
    """`units` are those of the sample's rows. What one of them holds is protected with it."""
    usable = sorted(repeating(sample, usable), key=lambda column: sample.chances[column])
    figures = [column for column in usable[:MAX_ANCHORS] if sample.is_sparse(column)]
    labels = [j for j in usable if sample.profiles[j].is_label and sample.n_values[j] >= MIN_LEVELS]
    keys = [*([column] for column in labels), *map(list, combinations(labels[:_PAIRED_LABELS], 2))]
    led = (one for one in find_led_agreements(sample, usable, figures) if not _could_be_heaps(sample, one))
    exact = (one for one in find_agreements(sample, usable, keys) if not _is_chance(sample, one))
    found: list[set[int]] = []
    for agreement in chain(led, exact):
        columns = set(agreement.facts.fixed)
        if columns not in found and (records := _as_records(sample, agreement, labels, units)):
            found.append(columns)
            yield records


def _could_be_heaps(sample: Sample, agreement: Agreement) -> bool:
    """Round salaries, once converted, go with one currency each, yet now and then with two. A party's never do."""
    facts = agreement.facts
    if len(facts.separate) != 2 or facts.weight > 1:
        return False
    is_complete = (sample.codes[facts.separate] >= 0).all(0)
    records, last = ends_of_groups(np.where(is_complete, sample.groups(facts.separate), -1))
    return is_chance(sample, facts.separate, records, int(np.sum(records != last)))


def _is_chance(sample: Sample, agreement: Agreement) -> bool:
    _, records, is_twinned, facts = agreement
    return len(facts.separate) > 1 and is_chance(sample, facts.separate, records, int(is_twinned.sum()))


def _as_records(sample: Sample, agreement: Agreement, labels: list[int], units: Units) -> Records | None:
    groups, records, is_twinned, facts = agreement
    holders = units.count(groups + 1)[groups[records] + 1]
    fewest = 2 if facts.weight > 2 or are_people(sample, agreement) else MIN_GROUP
    rows = records[is_twinned & (holders >= fewest) & ~_are_crowds(groups)[records]]
    texts = [j for j in facts.fixed if j in labels and not sample.profiles[j].is_quantity]
    naming = [sample.profiles[j] for j in texts if sample.n_values[j] >= 0.9 * len(records)]
    # A salary that has changed leaves a name with several records.
    is_named = bool(naming) or any(sample.n_values[j] >= LONG_LIST for j in texts)
    if len(rows) and _are_parties(sample, agreement, is_named):
        return Records(sample, agreement, rows, naming)
    return None


def _are_parties(sample: Sample, agreement: Agreement, is_named: bool) -> bool:
    """Not a short list with what each answer fixes, nor a table of two such lists."""
    groups, records, is_twinned, facts = agreement
    has_birthdays = any(are_birthdays(column, sample) for column in facts.fine)
    if len(records) <= CROWD < typical_size(groups) and not (is_named or has_birthdays):
        return False  # as the people of each state share its figures
    is_a_profile = facts.weight >= 2 or (facts.fine and len(facts.separate) > 1)
    if len(records) < (MIN_LEVELS if is_a_profile else LONG_LIST) or twins_are_ordinary(sample, agreement):
        return False
    if is_twinned.sum() < MIN_LEVELS / 2 and not (is_named or has_birthdays):
        return False
    # Any amount goes with one year once it has been adjusted for inflation.
    if sum(not is_calendar(column, sample) for column in facts.separate) < 2:
        return is_named and any(map(sample.is_sparse, facts.fine))
    # Public columns count here, as a product's price and a number of items make an amount.
    fixed = {*facts.fixed, *sample.fixed_by(groups)}
    coarser = [column for column in sorted(fixed) if 2 * sample.n_values[column] < len(records)]
    return not is_looked_up(sample, sample.facts(groups, coarser).separate, records)
