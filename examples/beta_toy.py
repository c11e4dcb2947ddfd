"""The toy experiment of Ilinov and Bierlaire (2025): what becomes of a rare group in samples of 50.

Young women are 1 in 36 of the population, so a quarter of the samples have none. Each sample is fitted to the
true margins at four values of beta. Prints the paper's Table 2 beside ours, and writes beta_toy.html.
"""

import numpy as np
import pandas as pd
import plotly.express as px
from scipy.special import rel_entr

from sdv_nogan2 import InputError, beta_ipf

# Young, adult and old, by women and men.
TRUTH = np.array([[1, 5], [9, 9], [8, 4]]) / 36
PAPER = {1: 0.0387, 1.2: 0.0236, 2: 0.0257, 3.5: 0.0412}


def simulate(n_samples: int) -> pd.DataFrame:
    """For each sample and beta: the fitted share of young women, and KL(fit ‖ truth)."""
    margins = [(0, TRUTH.sum(axis=1)), (1, TRUTH.sum(axis=0))]
    rows = []
    for counts in np.random.default_rng(0).multinomial(50, TRUTH.ravel(), size=n_samples):
        try:
            fits = {beta: beta_ipf(counts.reshape(TRUTH.shape), margins, beta) for beta in PAPER}
        except InputError:
            # Classical IPF has no answer for a sample with nobody young, so no beta is scored on it.
            continue
        if all(fit.converged for fit in fits.values()):
            rows += [(beta, fit.table[0, 0], rel_entr(fit.table, TRUTH).sum()) for beta, fit in fits.items()]
    return pd.DataFrame(rows, columns=["beta", "young women", "divergence"])


def summarise(fits: pd.DataFrame) -> pd.DataFrame:
    divergences = fits.groupby("beta")["divergence"]
    columns = {
        "paper": pd.Series(PAPER),
        "ours": divergences.mean(),
        "standard error": divergences.sem(),
        "samples": divergences.size(),
        **{
            f"young women below {bound:g}": (fits["young women"] < bound).groupby(fits["beta"]).mean()
            for bound in (1e-9, 1e-3)
        },
    }
    return pd.DataFrame(columns).rename_axis("beta")


if __name__ == "__main__":
    fits = simulate(1000)
    print("Mean KL(fit || truth)", summarise(fits).round(4).to_string(), sep="\n")
    figure = px.histogram(
        fits,
        x="young women",
        facet_col="beta",
        facet_col_wrap=2,
        title="Fitted share of young women; the line is the truth",
    )
    figure.update_traces(xbins={"start": 0, "size": 0.004}).add_vline(TRUTH[0, 0], line_dash="dash")
    figure.write_html("beta_toy.html")
    print("Wrote beta_toy.html")
