"""How well each zone's controls were met."""

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.ipf.figures import Figures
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
            "target": targets.reconciled[measure].targets,
            "low": targets.reconciled[measure].low,
            "high": targets.reconciled[measure].high,
            "fitted": np.bincount(holders, fitted[:, position], minlength=n_zones),
            "result": np.bincount(holders, achieved[:, position], minlength=n_zones),
        }
        level = next(first for first, other in enumerate(measures) if other.geography is geography)
        parts.append(pd.DataFrame(columns, index=pd.MultiIndex.from_product([[level], range(n_zones)])))
    report = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    residuals = _figures(report).residuals(report["result"].to_numpy())
    return report.assign(zone=report["zone"].infer_objects(), residual=residuals)


def _figures(report: pd.DataFrame) -> Figures:
    return Figures(*report[["target", "low", "high"]].to_numpy().T)


def _misses(report: pd.DataFrame) -> np.ndarray:
    """How far the weights leave each control outside its interval."""
    return np.abs(_figures(report).excess(report["fitted"].to_numpy()))


def _scales(report: pd.DataFrame) -> pd.Series:
    return report["target"].fillna(report["fitted"]).abs().clip(lower=1)


def _is_met(report: pd.DataFrame) -> pd.Series:
    return _misses(report) <= _MET * _scales(report)


def zone_report(report: pd.DataFrame) -> pd.DataFrame:
    """A row for each zone: whether weights could meet all of its controls, and the output's worst miss."""
    measured = report.assign(met=_is_met(report), miss=report["residual"].abs() / _scales(report))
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
    worst_first = missed["control"].iloc[np.argsort(-_misses(missed))]
    which = "within the bounds" if is_bounded else "on the sample"
    warn_user(
        f"No weights {which} met every control in {n_failed:,} of {len(zones):,} zones, such as {geography} "
        f"{zone}, where they miss {some(worst_first)}. They have the nearest fit, and the report has the residuals."
    )
