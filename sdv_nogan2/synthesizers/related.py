"""What the synthesizers of sequences and of related tables share: SDV's calls, answered by a `RelatedModel`."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2.bare.related import BareRelated
from sdv_nogan2.model.saved import records
from sdv_nogan2.synthesizers import plots, storage
from sdv_nogan2.synthesizers.common import CommonCalls
from sdv_nogan2.synthesizers.nogan2 import NoGAN2Synthesizer


class RelatedSynthesizer(CommonCalls, BareRelated):
    """Each table's settings, constraints and transformers are those of a `NoGAN2Synthesizer` that is never fitted."""

    def _new_synthesizer(self, metadata: dict[str, Any], **parameters: Any) -> NoGAN2Synthesizer:
        return NoGAN2Synthesizer(Metadata.load_from_dict(metadata), **parameters)

    def _given_constraints(self) -> list[Any]:
        return deepcopy(self._choices["constraints"])

    def validate(self, data: Any) -> None:
        raise NotImplementedError

    def auto_assign_transformers(self, data: Any) -> None:
        """Only checks the data, as `validate` does, since no column needs a transformer.

        Args:
            data: What `fit` takes.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.auto_assign_transformers(data)
        """
        self.validate(data)

    def preprocess(self, data: Any) -> Any:
        """Only checks the data, since a table is prepared only once its parents have been learnt.

        Args:
            data: What `fit` takes.

        Returns:
            `data`, as it is.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.preprocess(data) is data
            True
        """
        self.validate(data)
        return data

    def fit_processed_data(self, processed_data: Any) -> None:
        """The same as `fit`.

        Args:
            processed_data: What `preprocess` returned.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit_processed_data(synthesizer.preprocess(data))
        """
        self.fit(processed_data)

    def _loss_values(self, table: str) -> pd.DataFrame:
        """Swaps happen in sampling, so this draws one batch of its own."""
        model = self._fitted_stream(is_sampling=False).model.drawn[table].rows.drawers[-1].model
        encoded = model.engine.sample(max(min(model.engine.n_trained, 4096), 1), np.random.default_rng(0))
        return plots.loss_table(encoded.history, model.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return storage.begin_loading, (records.FORMAT_VERSION, type(self)), storage.related_to_payload(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        storage.finish_loading_related(self, state)
