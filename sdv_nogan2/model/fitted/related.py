"""Fitted related tables, and what they share with fitted sequences."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.common.arguments import check_between, check_whole
from sdv_nogan2.common.database_schema import DatabaseSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.data_shapes import DataShape
from sdv_nogan2.model.fitted.table import loss_table
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.conditions import read_conditions, roots_of
from sdv_nogan2.model.related.drawing import Request
from sdv_nogan2.model.related.parts import KeptTable
from sdv_nogan2.model.related.reduction.restoration import EarlierChunks, Restoration
from sdv_nogan2.model.related.reduction.roles import KEPT, OWNED, SUBJECT
from sdv_nogan2.model.related.sampling import RelatedStream
from sdv_nogan2.model.related.schema import Tables
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES, Wrapper
from sdv_nogan2.model.saved.records import pack, unpack
from sdv_nogan2.model.summary import MADE_UP, MODELLED, RARE_MADE_UP, REPLACED, real_labels
from sdv_nogan2.model.table_checks import ColumnLabels, check_sample_size

_ROWS_FOR_LOSSES = 4096


class TablesWrapper:
    """As a `Wrapper`, but for changes that span tables. This one makes none."""

    def fit_transform(self, tables: Tables, metadata: Described) -> tuple[Tables, Described]:
        """The tables for the model to learn, and their metadata."""
        return tables, metadata

    def restore(self, tables: Tables) -> Tables:
        """Undo the changes in a sample."""
        return tables


@dataclass(eq=False)
class FittedRelated:
    """A model of several tables, where its samples have got to, and the tables as the user knows them."""

    shape: ClassVar[DataShape]

    stream: RelatedStream
    metadata: Described  # scrubbed
    labels: dict[str, ColumnLabels]  # by table
    verbose: bool = False

    @property
    def wrappers(self) -> Mapping[str, Wrapper]:
        """Of the tables that have constraints or transformers."""
        return self.stream.wrappers

    def restart(self, seed: int) -> None:
        self.stream.restart(seed)

    def configure(self, n_threads: int, verbose: bool) -> None:
        """Related tables are sampled on one thread."""
        self.verbose = verbose

    def _labelled(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.rename(columns=self.labels[name], copy=False)

    # What was learnt

    def protection_of(self, table: str) -> Protection:
        return self.stream.model.drawn[table].protection

    def rules(self) -> pd.DataFrame:
        """Each Table, and each Rule that ties it to another or orders its rows."""
        return self.stream.model.ties()

    def table_summary(self) -> pd.DataFrame:
        """Each Table that is drawn, its number of real Rows, and the parent that it "Belongs to", if any."""
        rows = []
        for name, part in self.stream.model.drawn.items():
            parent = part.owner.parent if part.owner else None
            rows.append((name, part.n_rows, parent))
        return pd.DataFrame(rows, columns=["Table", "Rows", "Belongs to"])

    def made_up_columns(self) -> pd.DataFrame:
        """Each Table and Column whose values are made up, its Treatment and the Reason."""
        rows = []
        for name, part in self.stream.model.drawn.items():
            for one in part.protection.made_up:
                treatment = MADE_UP if one.is_whole else RARE_MADE_UP
                rows.append((name, one.name, treatment, one.reason))
            for column, reason in part.protection.replaced.items():
                rows.append((name, column, MODELLED, REPLACED.format(reason)))
        return pd.DataFrame(rows, columns=["Table", "Column", "Treatment", "Reason"])

    def losses(self, table: str) -> pd.DataFrame:
        """How the loss falls during the swaps in one table. They happen in sampling, so this draws a batch."""
        parts = self.stream.model.drawn
        if table not in parts:
            raise InputError(f"Table {table!r} is not drawn. Choose from {list(parts)}.")
        model = parts[table].rows.drawers[-1]
        n_rows = int(np.clip(model.engine.n_trained, 1, _ROWS_FOR_LOSSES))
        return loss_table(model.engine.sample(n_rows, np.random.default_rng(0)), model.names)

    # Saving

    def columns_with_real_labels(self) -> set[str]:
        return set()

    def real_labels(self) -> set[Hashable]:
        labels: set[Hashable] = set()
        for part in self.stream.model.parts.values():
            if isinstance(part, KeptTable):
                labels.update(part.frame.select_dtypes(["category", object]).to_numpy().ravel())
            else:
                labels.update(real_labels(part.codecs.values(), part.protection))
        return labels

    def to_payload(self) -> dict[str, Any]:
        return {
            "model": pack(self.stream.model),
            "metadata": self.metadata,
            "labels": self.labels,
            "seed": self.stream.seed,
            "n_calls": self.stream.n_calls,
            "n_issued": dict(self.stream.n_issued),
        }


def stream_from_payload(payload: dict[str, Any], wrappers: Mapping[str, Wrapper] | None) -> RelatedStream:
    model = unpack(payload["model"])
    return RelatedStream(model, payload["seed"], wrappers or {}, payload["n_calls"], payload["n_issued"])


@dataclass(eq=False)
class FittedTables(FittedRelated):
    """Tables that are joined by keys."""

    shape: ClassVar[DataShape] = DataShape.RELATED

    kept: Sequence[str] = ()  # the tables that are the same in every sample
    spanning: TablesWrapper = field(default_factory=TablesWrapper)
    restoration: Restoration | None = None  # a file of format 2 has none
    declared: DatabaseSchema | None = None  # of the database that the tables came from

    def role_summary(self) -> pd.DataFrame:
        """Each Table, its Role, its real Rows, and the Reason for the role."""
        rows = []
        if self.restoration:
            for name, (role, reason) in self.restoration.castings.items():
                rows.append((name, role, self.restoration.n_rows[name], reason))
        else:
            for name in self.stream.model.columns:
                part = self.stream.model.parts[name]
                if isinstance(part, KeptTable):
                    rows.append((name, KEPT, len(part.frame), ""))
                else:
                    is_owned = part.owner is not None and part.owner.parent in self.stream.model.columns
                    rows.append((name, OWNED if is_owned else SUBJECT, part.n_rows, ""))
        return pd.DataFrame(rows, columns=["Table", "Role", "Rows", "Reason"])

    @property
    def roles(self) -> dict[str, str]:
        return self.role_summary().set_index("Table")["Role"].to_dict()

    def sample_scale(self, scale: float, max_tries: int = DEFAULT_TRIES) -> Tables:
        """The next tables, with `scale` times as many rows in each root as it really has."""
        check_scale(scale)
        return self._sample(Request(scale, max_tries=max_tries))

    def sample_rows(self, n_rows: int, table: str | None = None, max_tries: int = DEFAULT_TRIES) -> Tables:
        """The next tables, with `n_rows` in one of them, by default the first root, and the rest in proportion."""
        check_whole("num_rows", n_rows, 1)
        model = self.stream.model
        choices = [name for name in model.drawn if name in model.columns]
        subjects = [name for name in choices if self.roles[name] == SUBJECT]
        name = table or next(iter(subjects + choices), "")
        if name not in choices:
            raise InputError(
                f"main_table_name is {table!r}, which is not drawn. Choose from {choices}, "
                "or give it the role 'subject'."
            )
        scale = n_rows / model.drawn[name].n_rows
        return self._sample(Request(scale, {name: n_rows}, max_tries=max_tries))

    def sample_given(
        self, known: pd.DataFrame, table: str | None = None, max_tries: int = DEFAULT_TRIES
    ) -> Tables:
        """The next tables, in which a root has a row for each of the `known` ones, and the rest are in proportion."""
        if self.restoration is None:
            raise InputError("This synthesizer was saved by a version that took no conditions. Fit it again.")
        known = known.rename(columns=str).reset_index(drop=True)
        roots = roots_of(self.stream.model)
        suitable = [name for name in roots if set(known) <= set(self.metadata["tables"][name]["columns"])]
        name = table or (suitable[0] if len(suitable) == 1 else None)
        if name is None or name not in roots:
            raise InputError(
                f"Conditions are for one of the root tables {roots}, and table_name is {table!r}. Name one of "
                "those, or give the table the role 'subject'."
            )
        request, cells = read_conditions(self.stream.model, self.restoration, name, known, max_tries)
        return self._sample(request, {name: cells})

    def chunks(self, scale: float) -> Iterator[Tables]:
        """The next tables, a part at a time. Each part's keys are valid within it, and kept tables are in all."""
        check_scale(scale)
        earlier = EarlierChunks()
        return (self._restored(chunk, {}, earlier) for chunk in self.stream.chunks(scale, self.verbose))

    def _sample(self, request: Request, given: Tables | None = None) -> Tables:
        check_whole("max_tries_per_batch", request.max_tries, 1)
        for part in self.stream.model.drawn.values():
            check_sample_size(round(part.n_rows * request.scale), len(part.columns))
        return self._restored(self.stream.sample(request, self.verbose), given or {}, EarlierChunks())

    def _restored(self, drawn: Tables, given: Tables, earlier: EarlierChunks) -> Tables:
        """As the user had them: the same tables, and the same columns under the same labels."""
        if self.restoration:
            rng = np.random.default_rng([self.stream.seed, self.stream.n_calls, 1])
            drawn = self.restoration.restore(drawn, given, earlier, rng)
        drawn = self.spanning.restore(drawn)
        restored = {}
        for name, table in self.metadata["tables"].items():
            frame = drawn[name][list(table["columns"])].reset_index(drop=True)
            restored[name] = self._labelled(name, frame)
        return restored

    def to_payload(self) -> dict[str, Any]:
        return super().to_payload() | {
            "kept": list(self.kept),
            "restoration": pack(self.restoration),
            "declared": pack(self.declared),
        }

    @classmethod
    def from_payload(
        cls, payload: dict[str, Any], wrappers: Mapping[str, Wrapper] | None = None
    ) -> "FittedTables":
        stream = stream_from_payload(payload, wrappers)
        restoration = unpack(payload.get("restoration"))
        return cls(
            stream,
            payload["metadata"],
            payload["labels"],
            kept=payload["kept"],
            restoration=restoration,
            declared=unpack(payload.get("declared")),
        )


def check_scale(scale: float) -> None:
    check_between("scale", scale, 0, math.inf)
    if not scale:
        raise InputError("scale is 0. Give a number above 0.")
