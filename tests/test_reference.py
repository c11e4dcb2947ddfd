"""Every public name is documented in full, its example runs, and the reference page is made from that."""

import doctest
import inspect
from typing import NoReturn

import pytest

from docs import make_reference
from sdv_nogan2.sdv_versions import IS_SDV_2

pytestmark = pytest.mark.skipif(not IS_SDV_2, reason="the manual is written for SDV 2")
each_entry = pytest.mark.parametrize("entry", make_reference.entries(), ids=make_reference.title)


@each_entry
def test_docstring_gives_arguments_result_and_example(entry):
    assert entry.sections[""], "no summary"
    assert ">>>" in entry.sections.get("Example", ""), "no example"
    lines = entry.items("Args") or entry.items("Attributes")
    described = {name.strip(" *") for line in lines for name in line.split(",")}
    taken = {parameter.name for parameter in entry.parameters()}
    assert taken <= described, "arguments are left out"
    assert "Args" not in entry.sections or described <= taken, "it takes no such arguments"
    if inspect.isfunction(entry.definition):
        gives_nothing = inspect.signature(entry.definition).return_annotation in (None, NoReturn)
        assert gives_nothing or {"Returns", "Yields"} & entry.sections.keys(), "no result"


@each_entry
def test_example_prints_what_it_shows(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(entry.sections.get("Example", ""), {}, entry.name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_page_is_up_to_date():
    is_current = make_reference.PAGE.read_text(encoding="utf-8") == make_reference.page()
    assert is_current, "Run python docs/make_reference.py"
