"""Lists and times as they read in a sentence."""

_MOST_FAULTS_NAMED = 3


def listed(names: list[str], most: int, separator: str = ", ") -> str:
    """The first `most` names, and how many more there are."""
    shown = names[:most]
    if len(names) > most:
        shown.append(f"and {len(names) - most} more")
    return separator.join(shown)


def listed_faults(faults: list[str]) -> str:
    """The first few faults, each of which may hold commas."""
    return listed(faults, _MOST_FAULTS_NAMED, "; ")


def duration(seconds: float) -> str:
    """A time as people say it."""
    if seconds >= 120:
        return f"{seconds / 60:,.0f} min"
    if seconds >= 10:
        return f"{seconds:.0f} s"
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds:.2f} s"
