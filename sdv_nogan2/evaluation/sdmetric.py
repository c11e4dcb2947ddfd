"""The multivariate KS distance in the form of an SDMetrics metric."""

from typing import Any

from sdmetrics.goal import Goal
from sdmetrics.single_table.base import SingleTableMetric

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.ks import multivariate_ks


class MultivariateKS(SingleTableMetric):
    """The largest gap between the real and the synthetic joint ECDF. Lower is better."""

    name = "Multivariate KS"
    goal = Goal.MINIMIZE
    min_value = 0.0
    max_value = 1.0

    @classmethod
    def compute(
        cls,
        real_data: Any,
        synthetic_data: Any,
        metadata: Any = None,
        table_name: str | None = None,
        n_nodes: int = 1000,
        random_state: int | None = 0,
    ) -> float:
        """The distance. `table_name` picks one table out of metadata that describes several."""
        content = metadata.to_dict() if hasattr(metadata, "to_dict") else metadata
        if table_name is not None and content and "tables" in content:
            if table_name not in content["tables"]:
                raise InputError(
                    f"No table {table_name!r} in the metadata. Choose from {list(content['tables'])}."
                )
            content = content["tables"][table_name]
        return float(multivariate_ks(real_data, synthetic_data, content, n_nodes, random_state))
