"""The calls that the synthesizers of sequences and of related tables share."""

from typing import Any, TypeVar

import pandas as pd

from sdv_nogan2.model.fitted.related import FittedRelated
from sdv_nogan2.synthesizers.common import Synthesizer

Result = TypeVar("Result", bound=FittedRelated)


class RelatedSynthesizer(Synthesizer[Result]):
    """A subclass gives `validate` and `fit`."""

    def validate(self, data: Any) -> None:
        raise NotImplementedError

    def fit(self, data: Any) -> None:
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

    def get_rules(self) -> pd.DataFrame:
        """The rules that tie a table to its parents or its children, or put its rows in order.

        Returns:
            A DataFrame of each Table and Rule, in plain words.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_rules().columns.tolist()
            ['Table', 'Rule']
        """
        return self._learnt().rules()

    def get_table_summary(self) -> pd.DataFrame:
        """The tables that are drawn, parents first.

        Sequences count as two tables: first "entities", with a row for each sequence, and then "steps".

        Returns:
            A DataFrame of each Table, its number of real Rows, and the parent that it "Belongs to". That is
            null for a root, whose rows are protected along with all that belongs to them.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_table_summary()["Rows"].tolist()
            [60, 180]
        """
        return self._learnt().table_summary()

    def get_made_up_columns(self) -> pd.DataFrame:
        """The columns whose values are made up.

        Returns:
            A DataFrame of each Table and Column, its Treatment and the Reason. The Treatment is "made up",
            "rare labels made up", or "modelled" for the facts of other parties, which get made-up ones.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_made_up_columns()["Column"].tolist()
            ['user_id']
        """
        return self._learnt().made_up_columns()
