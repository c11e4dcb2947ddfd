"""How well each zone's controls were met."""

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.ipf.population.blocks import ZoneFit
from sdv_nogan2.ipf.population.measures import Measure
from sdv_nogan2.ipf.population.targets import Targets
from sdv_nogan2.ipf.totals.checks import some

_MET = 1e-4
"""The largest miss, as a share of the target, that counts as meeting it."""


def fit_report(measures: list[Measure], targets: Targets, fits: list[ZoneFit]) -> pd.DataFrame:
    """A row for each control in each zone."""
    zones = np.array([fit.zone for fit in fits], dtype=np.int64)
    # The first control of a fit is the count of households that the plan adds.
    fitted = np.reshape([fit.fitted[1:] for fit in fits], (len(fits), len(measures)))
    achieved = np.reshape([fit.achieved[1:] for fit in fits], fitted.shape)
    parts = []
    for position, measure in enumerate(measures):
        geography = measure.geography
        holders = geography.holder[zones]
        n_zones = len(geography.ids)
        columns = {
            "geography": str(geography.name),
            "zone": geography.ids.astype(object),
            "control": measure.name,
            "given": targets.given[measure],
            "target": targets.reconciled[measure],
            "fitted": np.bincount(holders, fitted[:, position], minlength=n_zones),
            "result": np.bincount(holders, achieved[:, position], minlength=n_zones),
        }
        level = next(first for first, other in enumerate(measures) if other.geography is geography)
        parts.append(pd.DataFrame(columns, index=pd.MultiIndex.from_product([[level], range(n_zones)])))
    report = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    return report.assign(zone=report["zone"].infer_objects(), residual=report["result"] - report["target"])


def _is_met(report: pd.DataFrame) -> pd.Series:
    """Whether the weights meet each control."""
    return (report["fitted"] - report["target"]).abs() <= _MET * np.maximum(report["target"].abs(), 1)


def zone_report(report: pd.DataFrame) -> pd.DataFrame:
    """A row for each zone: whether weights could meet all of its controls, and the output's worst miss."""
    scale = np.maximum(report["target"].abs(), 1)
    measured = report.assign(met=_is_met(report), miss=report["residual"].abs() / scale)
    by_zone = measured.groupby(["geography", "zone"], sort=False)
    worst = report.loc[by_zone["miss"].idxmax(), ["geography", "zone", "control", "target", "residual"]]
    worst.insert(2, "converged", by_zone["met"].all().to_numpy())
    return worst.rename(columns={"control": "worst_control"}).reset_index(drop=True)


def warn_of_misses(report: pd.DataFrame, zones: pd.DataFrame, is_bounded: bool) -> None:
    """If any zone did not converge, say how many, and what the first of them misses."""
    n_failed = (~zones["converged"]).sum()
    if not n_failed:
        return
    missed = report[~_is_met(report)]
    geography, zone = missed.iloc[0][["geography", "zone"]]
    missed = missed[(missed["geography"] == geography) & (missed["zone"] == zone)]
    distances = (missed["fitted"] - missed["target"]).abs().to_numpy()
    worst_first = missed["control"].iloc[np.argsort(-distances)]
    which = "within the bounds" if is_bounded else "on the sample"
    warn_user(
        f"No weights {which} met every control in {n_failed:,} of {len(zones):,} zones, such as {geography} "
        f"{zone}, where they miss {some(worst_first)}. They have the nearest fit, and the report has the residuals."
    )
