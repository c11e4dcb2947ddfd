"""Values, combinations and spots that belong to a few parties, and whether a sample brings them back.

A fit puts a trial sample to this test, and `compare` every synthesizer's. It goes by the real values alone, and asks
`people` only which columns belong to nobody, so it still holds where a party was missed.
"""

from sdv_nogan2.checks.leaks.labels import find_lone_labels
from sdv_nogan2.checks.leaks.record_search import find_records
from sdv_nogan2.checks.leaks.secret import Leak, Secret
from sdv_nogan2.checks.leaks.spots import find_spots
from sdv_nogan2.columns.people import People

__all__ = ["Leak", "Secret", "find_secrets"]


def find_secrets(people: People) -> list[Secret]:
    """All that would be a leak if it came back."""
    sample = people.sample
    usable = [column for column in range(len(sample.profiles)) if column not in people.of_nobody]
    return [
        *find_lone_labels(people, usable),
        *find_records(people, usable),
        *find_spots(sample, usable),
    ]
