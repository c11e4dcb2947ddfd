"""What one statistical package allows in a file."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sdv_nogan2.files.formats.statistical.time_scales import TimeScale
from sdv_nogan2.files.spelling.codebook import Code


@dataclass(frozen=True)
class Package:
    name: str
    time_scales: Mapping[str, TimeScale]  # by a regex of display formats
    date_format: str
    timestamp_format: str
    duration_format: str  # "" if it has no durations, which are then written as seconds
    can_label: Callable[[Mapping[Code, str]], bool]  # whether it can hold these value labels
    largest_number: float
    text_bytes: int
    label_bytes: int  # of a variable's label
    name_bytes: int
    not_in_names: str  # a regex of the characters that a name cannot have
    reserved: str  # a regex of the names that cannot be, as they begin wrongly or are keywords
    ignores_case: bool = True

    def time_scale_of(self, display_format: str) -> TimeScale | None:
        return next(
            (one for regex, one in self.time_scales.items() if re.fullmatch(regex, display_format)), None
        )

    def legal_names(self, names: Sequence[str]) -> list[str]:
        """Each name if it is allowed, and otherwise a free one like it."""
        fold = str.lower if self.ignores_case else str
        wanted = list(map(self._legal_name, names))
        # Names that need no change have the first claim.
        by_claim = sorted(range(len(names)), key=lambda place: wanted[place] != names[place])
        taken = set()
        for place in by_claim:
            stem = wanted[place]
            number = 1
            while fold(wanted[place]) in taken:
                number += 1
                ending = f"_{number}"
                wanted[place] = shortened(stem, self.name_bytes - len(ending)) + ending
            taken.add(fold(wanted[place]))
        return wanted

    def _legal_name(self, name: str) -> str:
        name = re.sub(self.not_in_names, "_", name)
        if not name or re.fullmatch(self.reserved, name):
            name = f"v{name}"
        return shortened(name, self.name_bytes)


def shortened(text: str, n_bytes: int) -> str:
    """Cut between characters."""
    return text.encode()[:n_bytes].decode(errors="ignore")
