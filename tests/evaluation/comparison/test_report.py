import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import InputError, compare
from tests.evaluation.comparison.stand_ins import METADATA, Broken, Copier, Perfect, people

MARKUP = '</script><img src=x onerror="window.ran=1">{{7*7}}'
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


class CopierWithLosses(Copier):
    def get_loss_values(self):
        return pd.DataFrame({"Epoch": [0, 1], "<i>Generator</i> Loss": [1, np.nan], "Other Loss": [-1, 2]})


@pytest.fixture(scope="module")
def result():
    data = people(300).assign(
        job=lambda table: table["job"].replace("clerk", "<b>%{x}</b>"),
        day=pd.date_range("2020-01-01", periods=300),
        **{MARKUP: np.arange(300) % 7, "empty": np.nan},
    )
    # Several of each, so that both halves have one.
    data.loc[:3, ["job", "pay"]] = ["astronaut", 987654.321]
    sdtypes = {"job": "categorical", "day": "datetime"}
    metadata = {"columns": {name: {"sdtype": sdtypes.get(name, "numerical")} for name in data}}
    synthesizers = {"<u>mine</u>": CopierWithLosses, "Broken": Broken}
    return data, compare(data, metadata, synthesizers, target=MARKUP, verbose=False)


def without_plotly(path):
    return re.sub(r"<script>.*?</script>", "", path.read_text(encoding="utf-8"), count=1, flags=re.DOTALL)


def test_no_record_shows_even_when_a_synthesizer_copies(result, tmp_path):
    data, comparison = result
    comparison.save_report(tmp_path / "report.html")
    page = without_plotly(tmp_path / "report.html")
    assert "nurse" in page and "Failed with ValueError" in page
    for secret in ["astronaut", "987654", "987,654", "secret value", *(str(age)[:9] for age in data["age"])]:
        assert secret not in page


def test_points_are_shown_on_request_with_a_warning(result, tmp_path):
    data, comparison = result
    comparison.save_report(tmp_path / "report.html", points=True)
    page = without_plotly(tmp_path / "report.html")
    assert "as confidential as the data" in page
    assert any(str(age) in page for age in data["age"])


def test_draws_offline_in_a_browser_with_text_as_text(result, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not on PATH")
    path = tmp_path / "report.html"
    result[1].save_report(path, title=MARKUP)
    problems, requests = [], []
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page(
            offline=True
        )
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        for section in tab.locator("summary").all():
            section.click()
        playwright.expect(tab.locator(".chart:not(:has(svg))")).to_have_count(0)

        assert tab.inner_text("h1") == MARKUP
        assert tab.locator("h2").count() == 9
        assert MARKUP in tab.locator("h3").all_inner_texts()
        drawn = set(tab.locator("svg text").all_text_contents())
        assert {"<b>%{x}</b>", "<u>mine</u>", "<i>Generator</i> Loss"} <= drawn
        assert tab.locator("img, u").count() == 0 and tab.evaluate("window.ran") is None
    assert not problems
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]


def test_each_run_has_a_loss_curve(tmp_path):
    compare(people(20), METADATA, [Perfect], verbose=False).save_report(tmp_path / "report.html")
    last = re.findall(r'application/json">(.*?)</script>', without_plotly(tmp_path / "report.html"))[-1]
    assert {trace["name"]: trace["y"] for trace in json.loads(last)["data"]} == {"age": [9, 2], "pay": [5, 1]}


def test_a_report_with_nothing_finished_says_so(tmp_path):
    comparison = compare(people(20), METADATA, [Broken], verbose=False)
    comparison.save_report(tmp_path / "report.html")
    assert "No synthesizer finished" in without_plotly(tmp_path / "report.html")
    with pytest.raises(InputError, match="no folder"):
        comparison.save_report(tmp_path / "absent" / "report.html")
