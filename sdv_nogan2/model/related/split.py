"""Split related tables by root entity, so that nobody is on both sides."""

from collections.abc import Mapping

import numpy as np

from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.related.schema import Link, Schema, Tables


def split_by_root(
    tables: Tables,
    schema: Schema,
    held_out: float = 0.5,
    seed: int = 0,
    units: Mapping[str, Units] | None = None,
) -> tuple[Tables, Tables]:
    """Two sets of tables, the second with the share `held_out` of each root's rows and all that belongs to them.

    The `shared_tables` stay whole on both sides. Every key therefore stays valid. A root that has several rows for
    one person gives its `units`, and is split by those.
    """
    rng = np.random.default_rng(seed)
    owners = schema.owners(tables)
    order = schema.order(tables)
    whole = shared_tables(tables, schema)
    sides: dict[str, np.ndarray] = {}
    for name in (name for name in order if name not in whole):
        entities = (units or {}).get(name) or Units.single(len(tables[name]))
        sides[name] = entities.spread(rng.permutation(len(entities)) < round(held_out * len(entities)))
        if (owner := owners.get(name)) and owner.parent in sides:
            parents = owner.rows(tables)
            sides[name] = np.where(parents < 0, sides[name], sides[owner.parent][parents])

    def side(is_held_out: bool) -> Tables:
        chosen = {
            name: sides.get(name, np.full(len(frame), is_held_out)) == is_held_out
            for name, frame in tables.items()
        }
        for name in order:
            for link in schema.links_from(name):
                # A transfer between two accounts can be on neither side if they are on different ones.
                chosen[name] &= np.r_[chosen[link.parent], True][link.rows(tables)]
        return {name: frame[chosen[name]].reset_index(drop=True) for name, frame in tables.items()}

    return side(False), side(True)


def shared_tables(tables: Tables, schema: Schema) -> set[str]:
    """Those that are kept, or that some row refers to without belonging to them, and their own parents."""
    owners = schema.owners(tables)
    shared = set(schema.kept)
    for name in reversed(schema.order(tables)):
        for link in schema.links_from(name):
            if name in shared or (
                link != owners.get(name) and not _repeats_an_owner(link.parent, name, owners)
            ):
                shared.add(link.parent)
    return shared


def _repeats_an_owner(parent: str, name: str, owners: dict[str, Link]) -> bool:
    """Whether `parent` is among the tables that the rows of `name` belong to."""
    return name in owners and (
        owners[name].parent == parent or _repeats_an_owner(parent, owners[name].parent, owners)
    )
