"""Learn a table's `ParentReference`s, and which traits its rows look for in those parents."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import entr

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.groups.families import take_rows
from sdv_nogan2.model.groups.siblings import Siblings
from sdv_nogan2.model.groups.siblings_fit import RealFamilies, fit_siblings
from sdv_nogan2.model.groups.values import Values, to_values
from sdv_nogan2.model.related.agreement import agreement
from sdv_nogan2.model.related.kinship import Ancestors, count_of
from sdv_nogan2.model.related.matching import repeats
from sdv_nogan2.model.related.real_tables import RealTables
from sdv_nogan2.model.related.references import ParentReference, SharedAncestor, grade
from sdv_nogan2.model.related.relevance import relevant, screening_rows
from sdv_nogan2.model.related.schema import Link
from sdv_nogan2.model.settings import Settings

_MOST_TRAITS = 6


def find_references(
    real: RealTables, name: str, owned: Ancestors, families: np.ndarray
) -> tuple[list[ParentReference], Ancestors]:
    """In the order in which they are drawn, with all the ancestors that they and the `owned` ones lead to."""
    owner = real.owners.get(name)
    earlier = [owner] if owner else []
    ancestors = dict(owned)
    references = []
    others = [link for link in real.schema.links_from(name) if link != owner]
    # A parent that has ancestors may settle which those are.
    for link in sorted(others, key=lambda link: -len(real.kinship.ancestors[link.parent])):
        paths = [
            path
            for path, (table, rows) in ancestors.items()
            if table == link.parent and np.array_equal(rows, real.parents[link])
        ]
        if paths:
            references.append(ParentReference(link, [], 0.0, False, paths[0]))
            continue
        through = real.through(link)
        reference = _reference(real, link, families, earlier)
        references.append(_with_shared_ancestor(reference, ancestors, through))
        ancestors |= through
        earlier.append(link)
    return references, ancestors


def _with_shared_ancestor(
    reference: ParentReference, known: Ancestors, through: Ancestors
) -> ParentReference:
    """The one that says most about the parent, if there is any."""
    found = []
    for (path, (table, rows)), (other, (their_table, their_rows)) in product(known.items(), through.items()):
        if table == their_table and (agreed := agreement(rows, their_rows)):
            # A customer's address says as much as the customer, and is further off.
            merit = round(agreed.information, 1), -len(other), -len(path)
            found.append((merit, SharedAncestor(path, other[1:], agreed.share)))
    if not found:
        return reference
    return reference._replace(shared=max(found)[1])


def _reference(real: RealTables, link: Link, families: np.ndarray, earlier: list[Link]) -> ParentReference:
    parents = real.parents[link]
    has_parent = parents >= 0
    n_repeats = repeats(families[has_parent], parents[has_parent]).sum()
    is_unique = np.bincount(parents[has_parent]).max(initial=0) == 1
    # No flight lands where it took off, and no team plays itself.
    avoids = tuple(
        other.foreign_key
        for other in earlier
        if other.parent == link.parent and not np.any((real.parents[other] == parents) & has_parent)
    )
    repeat_share = float(n_repeats / max(has_parent.sum(), 1))
    return ParentReference(link, [], repeat_share, bool(is_unique), avoids=avoids)


def with_traits(
    real: RealTables,
    references: list[ParentReference],
    owned: Ancestors,
    families: np.ndarray,
    order: np.ndarray,
) -> list[ParentReference]:
    """A trait is worth drawing if it goes with the row's owners, its place, its siblings' or its other parents'.

    The row's own columns need none, as they are drawn once the parent is known.
    """
    chosen = [one.link for one in references if not one.path]
    if not chosen:
        return references
    places = screening_rows(len(order))
    rows = order[places]
    elders = order[places - 1]
    sizes = np.bincount(families)[families[rows]]
    ranks = places - np.searchsorted(families[order], families[rows])
    around = [*real.columns_at(owned, rows).values(), sizes, ranks]
    grades = {link: _grades(real, link, rows) for link in chosen}
    traits = {}
    for link in chosen:
        others = [values for other in chosen if other != link for values in grades[other].values()]
        found = relevant(grades[link], around + others)
        for trait, values in _grades(real, link, elders).items():
            found += relevant({trait: grades[link][trait]}, [np.where(ranks > 0, values, -1)])
        traits[link] = [trait for trait in grades[link] if trait in found][:_MOST_TRAITS]
    return [one._replace(traits=traits.get(one.link, [])) for one in references]


def _grades(real: RealTables, link: Link, rows: np.ndarray) -> Values:
    """Of the parents of some rows, with 0 where there is none."""
    values = real.kinship.values[link.parent]
    return {
        name: np.r_[grade(codec, values[name]), 0][real.parents[link][rows]]
        for name, codec in real.codecs[link.parent].items()
        if len(codec.marginal) > 1 and name != count_of(link)
    }


def fit_parent_traits(
    real: RealTables,
    table_name: str,
    references: list[ParentReference],
    families: RealFamilies,
    owned: Ancestors,
    order: np.ndarray,
    settings: Settings,
) -> Siblings:
    """Given the columns of the `owned` ancestors alone. `order` puts the table's rows in their `families`."""
    columns = {}
    for reference in references:
        parent = reference.link.parent
        parents = real.parents[reference.link][order]
        if not reference.path and (parents < 0).any():
            columns[reference.has_parent_column] = parents >= 0
        for trait in reference.traits:
            grades = grade(real.codecs[parent][trait], real.kinship.values[parent][trait])
            columns[reference.column_for(trait)] = np.r_[grades, 0][parents]

    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(order)))
    codecs: dict[str, Codec] = {name: CategoryCodec.fit(frame[name], ordered=True) for name in frame}
    table = Protected(frame, {name: Description("ordinal") for name in frame}, Protection())
    values = {name: to_values(codec, frame[name]) for name, codec in codecs.items()}
    inherited = {}
    if values:
        unordered = take_rows(values, np.argsort(order))
        inherited = {
            name: one.take(order) for name, one in real.inherited(table_name, owned, unordered).items()
        }
    return fit_siblings(
        RealFamilies(table, codecs, values, inherited, families.sizes, families.units), settings
    )


def most_telling_first(reference: ParentReference, traits: Siblings) -> ParentReference:
    """The first trait is matched best, so it should be the one that depends most on the child's own family."""
    gains = dict.fromkeys(traits.codecs, 0.0)
    for drawer in traits.drawers:
        for column, model in drawer.engine.models.items():
            name = drawer.names[column]
            if name in gains:
                counts = traits.codecs[name].counts
                is_given = model.parents >= len(drawer.drawn)
                gains[name] += model.gains[is_given].sum() / (entr(counts / counts.sum()).sum() + 0.1)
    return reference._replace(
        traits=sorted(reference.traits, key=lambda one: -gains[reference.column_for(one)])
    )
