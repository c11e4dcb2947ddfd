"""How the input was laid out on disk, so that a sample can be laid out alike."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sdv_nogan2.files import Spelling
from sdv_nogan2.model.fitted import FittedModel

# The layout belongs to the files, not to the synthesizer. It follows the pickle, where loaders do not look.
_MARK = b"\nsdv-nogan2 spelling: "


@dataclass(frozen=True)
class FileLayout:
    """By table. A lone file has no ending here, and its spelling is under ""."""

    spellings: dict[str, Spelling] = field(default_factory=dict)
    endings: dict[str, str] = field(default_factory=dict)

    def forget_withheld_labels(self, fitted: FittedModel) -> None:
        """The value labels of a file from Stata or SPSS may be names, which only the fit can tell."""
        codebooks = [one.codebook for one in self.spellings.values() if one.codebook.variables]
        if codebooks:
            labels = fitted.real_labels()
            for codebook in codebooks:
                codebook.keep_only(labels)

    def append_to(self, model: Path) -> None:
        content = asdict(self)
        with model.open("ab") as file:
            file.write(_MARK + json.dumps(content).encode())

    @classmethod
    def saved_in(cls, model: Path) -> "FileLayout":
        """Empty for a model that was saved from Python."""
        _, mark, text = model.read_bytes().rpartition(_MARK)
        if not mark:
            return cls()
        content = json.loads(text)
        if "spellings" not in content:  # format 2 held a lone file's spelling by itself
            return cls({"": Spelling.from_dict(content)})
        spellings = {name: Spelling.from_dict(one) for name, one in content["spellings"].items()}
        return cls(spellings, content["endings"])
