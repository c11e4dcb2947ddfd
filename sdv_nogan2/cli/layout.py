"""How the input was laid out on disk, so that a sample can be laid out alike."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sdv_nogan2.files import Spelling

# The layout belongs to the files, not to the synthesizer. It follows the pickle, where loaders do not look.
_MARK = b"\nsdv-nogan2 spelling: "


@dataclass(frozen=True)
class FileLayout:
    """By table. A lone file has no ending here, and its spelling is under ""."""

    spellings: dict[str, Spelling] = field(default_factory=dict)
    endings: dict[str, str] = field(default_factory=dict)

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
            return cls({"": Spelling(**content)})
        spellings = {name: Spelling(**one) for name, one in content["spellings"].items()}
        return cls(spellings, content["endings"])
