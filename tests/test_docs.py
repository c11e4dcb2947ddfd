"""Every example, the tutorial and every Python block of the manual run as written."""

import importlib.util
import json
import re
import runpy
from pathlib import Path

import pytest

from sdv_nogan2.sdv_versions import IS_SDV_2

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "examples" / "tutorial.ipynb"
needs_sdv_2 = pytest.mark.skipif(not IS_SDV_2, reason="the manual is written for SDV 2")


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run(blocks, name):
    namespace = {"__name__": "__main__"}
    for block in blocks:
        exec(compile(block, name, "exec"), namespace)
    return namespace


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@needs_sdv_2
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_code_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run(blocks(page), page.name)
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", [*PAGES, TUTORIAL], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@needs_sdv_2
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_tutorial_shows_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    cells = [cell for cell in json.loads(TUTORIAL.read_bytes())["cells"] if cell["cell_type"] == "code"]
    made = run(["".join(cell["source"]) for cell in cells], TUTORIAL.name)
    orders, synthetic = made["orders"], made["synthetic"]

    assert "customer_id" in made["summary"].attrs["unit"]
    assert not synthetic[["customer_id", "email"]].isin(orders.to_dict("list")).any(axis=None)
    assert synthetic["total"].to_numpy() == pytest.approx(made["expected"].to_numpy())
    assert made["result"].verdict.choice == "NoGAN2"
    assert made["result"].loc["GaussianCopula", "replayed_in"] == "customer_id"
    assert "Synthetic orders" in Path("orders.html").read_text(encoding="utf-8")
    pictures = [one for cell in cells for one in cell["outputs"] if "image/png" in one.get("data", {})]
    assert len(pictures) == len(made["plt"].get_fignums()) > 0


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example_runs(example, tmp_path, monkeypatch, capsys):
    if "sdgym" in example.name and not importlib.util.find_spec("sdgym"):
        pytest.skip("SDGym needs SDV 1.38")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [example.name])
    made = runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
    if example.name == "side_by_side.py":
        assert 0 < made["ours"].distance == pytest.approx(made["theirs"], abs=1e-12)
