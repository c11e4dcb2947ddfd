"""Tables of generated parties, in random structures and under random headings."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from faker import Faker

HEADINGS = {
    "personal": "patient name customer email address employee birth_date salary religion household phone notes",
    "thing-like": "product diagnosis zone brand item city price category model treatment_plan location type",
    "meaningless": "x1 col_b v7 field q12 data value aa ref_2 misc var3 k",
    "foreign": "kunde produit ciudad nimi datum bedrag 名前 товар ort prezzo tuote wert",
}
LOCALES = ["en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pl_PL"]
LABELS = ["name", "email", "address", "firm", "phone", "note", "code", "number", None]


class Parties(NamedTuple):
    """Those of one kind, such as the customers, or their carers."""

    people: pd.DataFrame  # a row for each
    strangers: pd.DataFrame  # as many again, who are not in the table
    label: str | None  # the column that names them
    figure: str  # an amount that each has to themselves
    profile: list[str]  # columns that tell them apart only together


class Generated(NamedTuple):
    table: pd.DataFrame
    kinds: list[Parties]
    subjects: np.ndarray  # each row's number among the first kind
    story: str


def generate(seed):
    """Rows about subjects, who may live in homes, and may meet parties of a further kind."""
    rng = np.random.default_rng(seed)
    fake = Faker(rng.choice(LOCALES))
    fake.seed_instance(seed)
    headings = iter(rng.permutation(" ".join(HEADINGS.values()).split()).tolist())
    n_subjects = int(rng.integers(300, 600))
    most_rows = rng.choice([1, 4, 12, 25])
    subjects = rng.permutation(np.repeat(np.arange(n_subjects), rng.integers(1, most_rows + 1, n_subjects)))
    members = {"subjects": subjects}
    if rng.random() < 0.5:
        homes = np.repeat(np.arange(n_subjects), rng.integers(1, 8, n_subjects))
        members["homes"] = homes[subjects]
    if rng.random() < 0.6:
        members["others"] = rng.integers(max(len(subjects) // rng.integers(6, 30), 40), size=len(subjects))

    kinds = [_parties(rows.max() + 1, headings, fake, rng) for rows in members.values()]
    parts = [kind.people.iloc[rows] for kind, rows in zip(kinds, members.values(), strict=True)]
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    table[next(headings)] = rng.gamma(2, 30, len(table)).round(1)
    table[next(headings)] = rng.choice(["card", "cash", "transfer"], len(table))
    story = "; ".join(
        f"{len(kind.people)} {role} such as {kind.people.head(1).astype(str).to_dict('records')[0]}"
        for role, kind in zip(members, kinds, strict=True)
    )
    return Generated(table[rng.permutation(table.columns)], kinds, subjects, f"{len(table)} rows of {story}")


def spoil(case, seed):
    """The table as people keep them: with gaps, values that change, and amounts or names typed in several ways."""
    rng = np.random.default_rng(seed)
    table = case.table.copy()

    def some(share):
        return rng.random(len(table)) < share

    for kind in case.kinds:
        figure = table[kind.figure]
        flaw = rng.choice(["gaps", "unknown figures", "changes", "currency", "capitals"])
        if flaw == "gaps":
            for name in kind.people.select_dtypes(exclude="integer"):
                table[name] = table[name].mask(some(0.12))
        elif flaw == "unknown figures":
            table[kind.figure] = figure.mask(figure.isin(kind.people[kind.figure][::2]))
        elif flaw == "changes":
            table[kind.figure] = figure.mask(some(0.1), (figure * 1.03).round(2))
            answers = table[kind.profile[-1]]
            table[answers.name] = answers.mask(some(0.25), rng.permutation(answers))
        elif flaw == "currency":
            for frame in (table, kind.people, kind.strangers):
                frame[kind.figure] = frame[kind.figure].map("${:,.2f}".format)
        elif kind.label and table[kind.label].dtype == object:
            table[kind.label] = table[kind.label].mask(some(0.12), table[kind.label].str.upper())
    return case._replace(table=table)


def _parties(count, headings, fake, rng):
    size = 2 * count
    figure = next(headings)
    columns = {figure: rng.lognormal(10.5, 0.5, size).round(2)}
    # Without a birthday, codes under a thing's heading and figures under a price's would be a catalogue.
    if rng.random() < 0.6 or figure in ("price", "prezzo"):
        columns[next(headings)] = pd.Timestamp("1940-01-01") + pd.to_timedelta(
            rng.integers(22_000, size=size), "D"
        )
    for n_answers in rng.integers(4, 16, rng.integers(1, 5)):
        answers = [f"answer {letter}" for letter in "abcdefghijklmnop"[:n_answers]]
        columns[next(headings)] = rng.choice(answers, size)
    profile = list(columns)[1:]
    label = None
    if style := LABELS[rng.integers(len(LABELS))]:
        label = next(headings)
        # Faker comes up with the commonest names first.
        columns[label] = pd.Series(_labels(style, size, fake, rng)).sample(frac=1, random_state=0).array
    everyone = pd.DataFrame(columns)
    return Parties(everyone[:count].copy(), everyone[count:].copy(), label, figure, profile)


def _labels(style, size, fake, rng):
    numbers = rng.choice(9_000_000, size, replace=False) + 1_000_000
    if style == "number":
        return numbers
    if style == "code":
        return [f"KX-{number}" for number in numbers]
    if style == "note":
        return [f"{fake.name()} asks to be rung on {fake.unique.phone_number()}" for _ in range(size)]
    makers = {"email": "free_email", "address": "street_address", "firm": "company", "phone": "phone_number"}
    return [getattr(fake.unique, makers.get(style, style))() for _ in range(size)]
