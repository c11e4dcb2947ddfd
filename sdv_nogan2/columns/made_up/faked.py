"""Personal information of a declared kind, from Faker."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np

from sdv_nogan2.columns.made_up.numbering import UNLIMITED
from sdv_nogan2.errors import InputError

_FUNCTIONS = {"ipv4_address": "ipv4", "ipv6_address": "ipv6", "user_agent_string": "user_agent"}
_TRIES_FOR_A_NEW_VALUE = 50


def new_faker(locale: str, seed: int = 0) -> Any:
    # Imported only now: it takes as long as a small fit, and most tables have no use for it.
    from faker import Faker

    faker = Faker(locale)
    faker.seed_instance(seed)
    return faker


@dataclass(frozen=True, eq=False)
class Faked:
    sdtype: str
    locales: list[str]
    is_unique: bool = False

    capacity = UNLIMITED

    def functions(self, seed: int) -> list[Callable[[], Any]]:
        """One for each locale that has this kind of value."""
        name = _FUNCTIONS.get(self.sdtype, self.sdtype)
        # Locales share providers, so under one seed they would give the same values.
        fakers = [new_faker(locale, seed + (place << 64)) for place, locale in enumerate(self.locales)]
        if found := [getattr(faker, name) for faker in fakers if hasattr(faker, name)]:
            return found
        raise InputError(
            f"No locale of {self.locales} has the sdtype {self.sdtype!r}. Add one, such as 'en_US'."
        )

    def _values(self, seed: int) -> Iterator[Any]:
        functions = self.functions(seed)
        rng = np.random.default_rng(seed)
        while True:
            for choice in rng.integers(len(functions), size=1024):
                value = functions[choice]()
                is_list = isinstance(value, Iterable) and not isinstance(value, str)
                yield ", ".join(map(str, value)) if is_list else value

    @cached_property
    def _issued(self) -> dict[int, dict[Any, None]]:
        """For the latest seed, the unique values so far."""
        return {}

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        if not self.is_unique:
            return np.array(list(islice(self._values(seed + int(counters[0])), len(counters))), object)
        issued = self._issued.pop(seed, {})
        self._issued.clear()
        self._issued[seed] = issued
        # In batches with seeds of their own, so that the values do not depend on how they were asked for.
        while len(issued) <= counters.max():
            values = self._values(seed + len(issued))
            for number in islice(count(len(issued)), 256):
                tries = islice(values, _TRIES_FOR_A_NEW_VALUE)
                new = next((value for value in tries if value not in issued), None)
                issued[f"{number}{next(values)}" if new is None else new] = None
        return np.array(list(issued), object)[counters]
