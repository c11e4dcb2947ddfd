"""Write reference.md from the signatures and docstrings of the public names: python docs/make_reference.py

Docstrings are in Google's style. A method or property is public if this package defines it, unless its name begins
with an underscore or its docstring says `:meta private:`. An override with no docstring goes by the one it overrides.
"""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

PAGE = Path(__file__).with_name("reference.md")
MODULES = [
    "sdv_nogan2",
    *(f"sdv_nogan2.{name}" for name in ("comparison", "evaluation", "ipf", "population")),
]
OTHER_NAMES = ["sdv_nogan2.raking.Raking", "sdv_nogan2.sdgym.sdgym_synthesizer"]
HEADING = re.compile(r"^(Args|Keyword Args|Attributes|Returns|Yields|Raises|Example):\n", re.MULTILINE)
WIDTH = 110
INTRODUCTION = """\
<!-- Made by make_reference.py. Edit the docstrings, and run it again. -->

# Reference

This page lists every public class and function, with its arguments, its result and an example. `help()` shows the
same text. The synthesizers also have the methods of SDV's own, which are listed only where this package defines them.
"""


class Entry(NamedTuple):
    """A class, function or method. `sections` holds its docstring by heading, with the opening prose under ""."""

    name: str
    definition: Any
    sections: dict[str, str]

    @classmethod
    def of(cls, name: str, definition: Any) -> "Entry":
        prose, *rest = HEADING.split(inspect.cleandoc(definition.__doc__ or ""))
        bodies = (textwrap.dedent(body).strip() for body in rest[1::2])
        return cls(name, definition, {"": prose.strip()} | dict(zip(rest[::2], bodies, strict=True)))

    def items(self, heading: str) -> dict[str, str]:
        """The `name: meaning` lines of a section. A line may have several names, with commas between."""
        found = re.findall(r"^(\S[^:\n]*):(.*(?:\n +.*)*)", self.sections.get(heading, ""), re.MULTILINE)
        return {name: " ".join(meaning.split()) for name, meaning in found}

    def parameters(self) -> list[inspect.Parameter]:
        """Without annotations. A class that keeps a built-in constructor, or DataFrame's, has none of its own."""
        function = self.definition.__init__ if inspect.isclass(self.definition) else self.definition
        if not is_ours(function):
            return []
        given = inspect.signature(function).parameters.values()
        return [one.replace(annotation=one.empty) for one in given if one.name not in ("self", "cls")]


def is_ours(definition: Any) -> bool:
    return getattr(definition, "__module__", "").startswith("sdv_nogan2")


def public_names() -> list[Entry]:
    """Each class and function once, under the shortest name that it is exported by."""
    names = [f"{module}.{name}" for module in MODULES for name in pkgutil.resolve_name(module).__all__]
    entries: dict[Any, Entry] = {}
    for name in names + OTHER_NAMES:
        if callable(definition := pkgutil.resolve_name(name)):
            entries.setdefault(definition, Entry.of(name, definition))
    return list(entries.values())


def members(entry: Entry) -> dict[str, Any]:
    """A class's public methods and properties, by name, each as its nearest definition with a docstring."""
    found: dict[str, Any] = {}
    for owner in filter(is_ours, reversed(getattr(entry.definition, "__mro__", ()))):
        for name, member in vars(owner).items():
            member = getattr(member, "__func__", member)
            is_public = (inspect.isfunction(member) or isinstance(member, property)) and name[0] != "_"
            if is_public and (member.__doc__ or name not in found):
                found[name] = member
    return {name: one for name, one in sorted(found.items()) if ":meta private:" not in (one.__doc__ or "")}


def entries() -> list[Entry]:
    """The public names, each followed by those of its methods that no earlier class has."""
    found: dict[Any, Entry] = {}
    for entry in public_names():
        found[entry.definition] = entry
        for name, member in members(entry).items():
            if inspect.isfunction(member):
                found.setdefault(member, Entry.of(f"{entry.name}.{name}", member))
    return list(found.values())


def title(entry: Entry) -> str:
    return entry.name.removeprefix("sdv_nogan2.")


def link(entry: Entry, text: str) -> str:
    return f"[`{text}`](#{title(entry).lower().replace('.', '')})"


def table(heading: str, rows: dict[str, str]) -> str:
    lines = [f"| `{name}` | {meaning.replace('|', '&#124;')} |" for name, meaning in rows.items()]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def blocks(entry: Entry, described: dict[Any, Entry]) -> Iterator[str]:
    """One entry as Markdown. `described` gives the entry of each method."""
    own = members(entry)
    if "Args" in entry.sections or inspect.isfunction(entry.definition):
        call = f"{entry.name.rpartition('.')[2]}{inspect.Signature(entry.parameters())}"
        yield f"```text\n{textwrap.fill(call, WIDTH, subsequent_indent='    ')}\n```"
    yield entry.sections[""]
    properties = {
        name: " ".join(one.__doc__.split()) for name, one in own.items() if isinstance(one, property)
    }
    tables = {
        "Argument": entry.items("Args") | entry.items("Keyword Args"),
        "Attribute": entry.items("Attributes") | properties,
    }
    yield from (table(heading, rows) for heading, rows in tables.items() if rows)
    for heading in ("Returns", "Yields", "Raises"):
        if heading in entry.sections:
            yield textwrap.fill(f"**{heading}:** {' '.join(entry.sections[heading].split())}", WIDTH)
    if "Example" in entry.sections:
        yield f"```pycon\n{entry.sections['Example']}\n```"
    if methods := [link(described[one], name) for name, one in own.items() if inspect.isfunction(one)]:
        yield "**Methods:** " + ",\n".join(methods) + "."


def page() -> str:
    names, described = public_names(), {entry.definition: entry for entry in entries()}
    summaries = [f"| {link(one, title(one))} | {one.sections[''].splitlines()[0]} |" for one in names]
    parts = [INTRODUCTION.strip(), "\n".join(["| In `sdv_nogan2` | What it is |", "|---|---|", *summaries])]
    for entry in described.values():
        parts += [f"{'##' if entry in names else '###'} `{title(entry)}`", *blocks(entry, described)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
