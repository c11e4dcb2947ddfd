"""Imports point one way and names mean one thing, as the code map says."""

import ast
from collections import defaultdict
from pathlib import Path

import sdv_nogan2

PACKAGE = Path(sdv_nogan2.__file__).parent
# Lowest first. A module may import from its own package and from earlier lines.
LAYERS = [
    ["errors", "compiled"],
    ["common"],
    ["files"],
    ["ipf"],
    ["engine"],
    ["columns"],
    ["rules"],
    ["checks"],
    ["model"],
    ["sdv_versions"],
    ["synthesizers", "evaluation"],
    ["comparison", "population", "raking", "sdgym"],
    ["cli", "__init__"],
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def imports():
    """Each importing package, the module in it, and the parts of the imported name."""
    for path in PACKAGE.rglob("*.py"):
        place = path.relative_to(PACKAGE)
        for name in imported_modules(path):
            yield Path(place.parts[0]).stem, str(place), name.split(".")


def test_every_import_points_down():
    upward = [
        (module, ".".join(name))
        for package, module, name in imports()
        if name[0] == "sdv_nogan2"
        and name[1:]
        and name[1] != package
        and HEIGHTS[name[1]] >= HEIGHTS[package]
    ]
    assert upward == []


def test_the_model_and_all_below_it_need_no_sdv():
    users = {package for package, _, name in imports() if name[0] in ("sdv", "rdt", "sdmetrics")}
    assert min(HEIGHTS[package] for package in users) > HEIGHTS["model"]


def test_each_class_name_has_one_meaning():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(PACKAGE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
