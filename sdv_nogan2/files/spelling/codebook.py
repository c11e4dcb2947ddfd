"""The labels of a file from Stata, SAS or SPSS, so that another can carry them.

Value labels can be personal: Stata's `encode` makes one of every name. So a column that is mostly labelled is read as
its labels, where a fit can protect them, and a label that a real row had is written only if a written row has it too.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

Code = int | float | str

_MOST_UNSEEN = 20
"""So many labels may pass without a fit having seen them, as "Refused" does. A longer list could be of people."""


@dataclass
class CodebookEntry:
    label: str = ""
    format: str = ""  # how the package displays it
    measure: str = ""  # SPSS's nominal, ordinal or scale
    # Where the column was read as its labels: for each text, the code and the value label, which may be "".
    categories: dict[str, tuple[Code, str]] = field(default_factory=dict)
    unseen_labels: list[tuple[Code, str]] = field(default_factory=list)  # unused, or on numbers

    def learn_unseen(self, value_labels: Mapping[Code, str]) -> None:
        if len(named_codes(value_labels)) <= _MOST_UNSEEN:
            self.unseen_labels = list(value_labels.items())

    def decode(self, codes: pd.Series, value_labels: Mapping[Code, str]) -> pd.Series:
        """Categories in the order of their codes. A code with no label is its own, and a shared label gets its code."""
        categorical = pd.Categorical(codes)
        used = list(map(plain_code, categorical.categories.tolist()))
        texts = {code: str(code) for code in used} | dict(value_labels)
        n_codes = Counter(texts.values())
        for code in used:
            text = texts[code] if n_codes[texts[code]] == 1 else f"{texts[code]} ({code})"
            self.categories[text] = (code, value_labels.get(code, ""))
        unused = value_labels.keys() - set(used)
        self.learn_unseen({code: label for code, label in value_labels.items() if code in unused})
        return pd.Series(pd.Categorical.from_codes(categorical.codes, list(self.categories), ordered=True))

    def encode(self, texts: pd.Series) -> tuple[pd.Series, dict[Code, str]] | None:
        """The codes and their labels, with new codes for new texts. None if most texts are new."""
        present = texts.dropna()
        if not self.categories or 2 * present.isin(self.categories).sum() < len(present):
            return None
        shown = sorted(present.unique())
        pairs = {text: self.categories[text] for text in shown if text in self.categories}
        new = [text for text in shown if text not in pairs]
        taken = [code for code, _ in [*self.categories.values(), *self.unseen_labels]]
        highest = max(taken)
        for number, text in enumerate(new, start=1):
            code = text if isinstance(highest, str) else int(highest) + number
            pairs[text] = (code, text)
        value_labels = {code: label for code, label in pairs.values() if label}
        if not new:
            value_labels.update(self.unseen_labels)
        codes = texts.map({text: code for text, (code, _) in pairs.items()})
        return codes, dict(sorted(value_labels.items()))


@dataclass
class Codebook:
    package: str = ""  # whose formats the variables have
    title: str = ""
    table_name: str = ""
    variables: dict[str, CodebookEntry] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Codebook":
        variables = {name: CodebookEntry(**one) for name, one in content.get("variables", {}).items()}
        return cls(**{**content, "variables": variables})

    def keep_only(self, texts: Collection[Hashable]) -> None:
        """Forget every other category, and the unused labels beside it, which are likely to be of its kind."""
        for variable in self.variables.values():
            kept = {text: pair for text, pair in variable.categories.items() if text in texts}
            if len(kept) < len(variable.categories):
                variable.unseen_labels = []
            variable.categories = kept


def named_codes(value_labels: Mapping[Code, str]) -> list[Code]:
    """Those whose label says more than the code does. Some surveys label the age 18 as 18."""
    return [code for code, label in value_labels.items() if label != str(code)]


def plain_code(code: Code) -> Code:
    """SAS and SPSS hold every number as a float."""
    if isinstance(code, float) and code.is_integer():
        return int(code)
    return code
