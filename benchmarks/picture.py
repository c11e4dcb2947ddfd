"""Draw the README's picture from the results of compare_tables.py. Needs playwright, and Chromium on PATH."""

import argparse
import shutil
from pathlib import Path

import pandas as pd
import plotly.io
from compare_tables import RESULTS, summary
from playwright.sync_api import sync_playwright
from plotly.offline import get_plotlyjs

from sdv_nogan2.evaluation.comparison.report.charts import style, trade_offs
from sdv_nogan2.evaluation.privacy.limits import nearness_limit
from sdv_nogan2.files import whole_or_nothing

WIDTH, HEIGHT = 1100, 450
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def page(results: pd.DataFrame) -> str:
    scores, names = summary(results)
    colours = style.colours_for(list(scores.index))
    limit = nearness_limit(int(results["rows"].median()) // 2)
    figures = {
        "Fidelity against privacy": trade_offs.fidelity_against_privacy(scores, colours, limit),
        "Fidelity against time": trade_offs.fidelity_against_time(
            scores, colours, "CPU time to fit and sample, summed"
        ),
    }
    panels = ""
    for title, figure in figures.items():
        figure["layout"] |= {"width": WIDTH // 2 - 30, "height": HEIGHT - 85}
        figure["layout"]["font"]["size"] = 13
        chart = plotly.io.to_html(
            figure, {"staticPlot": True}, full_html=False, include_plotlyjs=False, validate=False
        )
        panels += f"<div><b style='font-size: 17px'>{title}</b>{chart}</div>"
    return f"""<meta charset="utf-8"><script>{get_plotlyjs()}</script>
        <body style="margin: 14px 20px;
        color: #0f172a; font: 13px/1.7 system-ui, 'Liberation Sans', sans-serif">
        <div style="display: flex; gap: 20px; margin-bottom: 10px">{panels}</div>
        <span style="color: #475569">Bottom left is best. Means over {len(names)} tables,
        with default settings.
        Detection is the AUC of boosted trees telling synthetic rows from unseen real ones.</span>"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, metavar="CSV")
    parser.add_argument("-o", "--output", type=Path, default=RESULTS.with_suffix(".png"))
    parser.add_argument("--chromium", default=shutil.which("chromium"), metavar="PATH")
    options = parser.parse_args()
    if not options.results.is_file():
        parser.error(f"there are no results at {options.results}; run compare_tables.py first")

    with sync_playwright() as playwright, whole_or_nothing(options.output) as temporary:
        browser = playwright.chromium.launch(executable_path=options.chromium, args=OFFLINE)
        tab = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=2)
        tab.set_content(page(pd.read_csv(options.results)))
        tab.locator(".scatterlayer:has(.point)").nth(1).wait_for()
        tab.screenshot(path=temporary)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
