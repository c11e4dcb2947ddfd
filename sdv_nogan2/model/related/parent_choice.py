"""Give the rows of a table the parents that they refer to, before their own columns are drawn."""

from collections.abc import Mapping

import numpy as np

from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.sizes import family_numbers
from sdv_nogan2.model.groups.values import Values, to_column
from sdv_nogan2.model.related.kinship import Ancestors, Kinship, count_of
from sdv_nogan2.model.related.matching import keep_apart, repeats, spread_out
from sdv_nogan2.model.related.parts import DrawnTable, KeptTable
from sdv_nogan2.model.related.references import ParentReference, PossibleParents, Seekers, grade


class ParentChoice:
    """For one table. `parents` has the owner of each family, or -1, and `sizes` its number of rows."""

    def __init__(
        self,
        part: DrawnTable,
        parts: Mapping[str, DrawnTable | KeptTable],
        kinship: Kinship,
        parents: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        self._part = part
        self._parts = parts
        self._kinship = kinship
        self._sizes = sizes
        self._families = family_numbers(sizes)
        self._ancestors: Ancestors = {}
        self._keys: dict[str, np.ndarray] = {}
        if part.owner:
            self._keys[part.owner.foreign_key] = np.repeat(parents, sizes)
            self._ancestors = kinship.through(part.owner, self._keys[part.owner.foreign_key])

    def choose(
        self, given: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> tuple[Ancestors, np.ndarray]:
        """The rows' ancestors and the families' sizes, without the rows for which no combination of parents was left.

        `given` has the parents that are settled already, by foreign key.
        """
        traits = self._part.parent_traits
        drawn = traits.draw(self._kinship.known_of(self._ancestors), self._sizes, rng, {})
        wanted = {
            name: to_column(codec, drawn[name]).to_numpy(np.int64) for name, codec in traits.codecs.items()
        }
        for reference in self._part.references:
            key = reference.link.foreign_key
            if reference.path:
                self._keys[key] = self._ancestors[reference.path][1]
                continue
            self._keys[key] = given[key] if key in given else self._match(reference, wanted, rng)
            self._ancestors |= self._kinship.through(reference.link, self._keys[key])
        return self._without_repeats()

    def _match(self, reference: ParentReference, wanted: Values, rng: np.random.Generator) -> np.ndarray:
        candidates = self._candidates(reference)
        groups = np.full(len(self._families), -1)
        if reference.shared:
            groups = self._ancestors[reference.shared.path][1]
        rivals = self._rivals(reference)
        if rivals is None:
            chosen = reference.choose_parents(Seekers(wanted, self._families, groups), candidates, rng)
        else:
            chosen = reference._replace(repeat_share=0.0).choose_parents(
                Seekers(wanted, rivals, groups), candidates, rng
            )
            chosen = spread_out(chosen, rivals, candidates.groups, rng)
        if reference.avoids:
            taken = np.array([self._keys[key] for key in reference.avoids])
            chosen = keep_apart(chosen, taken, len(candidates.popularity), rng)
        return chosen

    def _candidates(self, reference: ParentReference) -> PossibleParents:
        parent = self._parts[reference.link.parent]
        values = self._kinship.values[reference.link.parent]
        counts = parent.counts if isinstance(parent, KeptTable) else values
        grades = {trait: grade(parent.codecs[trait], values[trait]) for trait in reference.traits}
        return PossibleParents(
            grades, counts[count_of(reference.link)], _groups_of_parents(reference, self._kinship)
        )

    def _rivals(self, reference: ParentReference) -> np.ndarray | None:
        """If this key completes some that must be distinct, a label for the rows that agree on the others."""
        for keys in self._part.distinct:
            others = [key for key in keys if key != reference.link.foreign_key]
            if 0 < len(others) < len(keys) and self._keys.keys() >= set(others):
                return self._labels(others)
        return None

    def _labels(self, keys: list[str]) -> np.ndarray:
        """Rows share one if they have the same parents. A null is like no other."""
        rows = np.array([self._keys[key] for key in keys])
        alone = np.where((rows < 0).any(axis=0), 1 + np.arange(rows.shape[1]), 0)
        return label_columns(np.array([*(rows + 1), alone]))

    def _without_repeats(self) -> tuple[Ancestors, np.ndarray]:
        is_kept = np.ones(len(self._families), bool)
        for keys in self._part.distinct if len(is_kept) else ():
            is_kept &= ~repeats(self._labels(list(keys)), np.zeros(len(is_kept), np.intp))
        if is_kept.all():
            return self._ancestors, self._sizes
        sizes = np.bincount(self._families[is_kept])
        ancestors = {path: (table, rows[is_kept]) for path, (table, rows) in self._ancestors.items()}
        return ancestors, sizes[sizes > 0]


def _groups_of_parents(reference: ParentReference, kinship: Kinship) -> np.ndarray:
    """Each possible parent's shared ancestor. Without one, all are in one group."""
    parent = reference.link.parent
    if reference.shared is None:
        return np.zeros(kinship.sizes[parent], np.intp)
    if not reference.shared.parents_path:
        return np.arange(kinship.sizes[parent])
    return kinship.ancestors[parent][reference.shared.parents_path][1]


def interchangeable_parents(reference: ParentReference, part: DrawnTable, kinship: Kinship) -> np.ndarray:
    """A label for the parents among which a row may change, and still agree with its other parents."""
    groups = [_groups_of_parents(reference, kinship)]
    for other in part.references:
        if other.shared and other.shared.path[0] == reference.link.foreign_key and other.shared.path[1:]:
            groups.append(kinship.ancestors[reference.link.parent][other.shared.path[1:]][1])
    return label_columns(np.array(groups))
