"""Who the rows are about, and which labels are withheld."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker
from faker.providers.address.en_US import Provider

from sdv_nogan2 import InputError
from sdv_nogan2.columns.people import find_people
from sdv_nogan2.model.fitting import fit_table
from tests.columns.people.tables import FACTS, accounts
from tests.synthesizers.support import describe, people

LOCALES = [
    "en_IN",
    "de_DE",
    "fr_FR",
    "es_MX",
    "pt_BR",
    "pl_PL",
    "tr_TR",
    "ru_RU",
    "ar_AA",
    "ja_JP",
    "zh_CN",
    "ko_KR",
]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def find(frame, unit=None, public=None, **sdtypes):
    return find_people(frame, describe(frame, **sdtypes).tables["table"].to_dict(), unit, public)


def assert_units_are(found, column):
    assert found.units.of_rows.tolist() == pd.factorize(column)[0].tolist()


@pytest.mark.parametrize("locale", LOCALES)
def test_names_phones_and_emails_in_any_language_under_any_heading(locale):
    frame = accounts(300, locale=locale).drop(columns=FACTS)
    for name in ("c0", "c1", "c2", "c3"):
        found = find(frame[[name, "channel", "paid"]])
        assert list(found.personal) == [name] and found.personal[name].withheld.all()
        assert_units_are(found, frame[name])


@pytest.mark.parametrize("returning", [0.02, 0.4, 1])
@pytest.mark.parametrize("facts", [FACTS, ["birthday", "income"]])
def test_rows_that_agree_too_well(returning, facts):
    frame = accounts(returning=returning)
    assert_units_are(find(frame[[*facts, "channel", "paid"]]), frame.c0)


@pytest.mark.parametrize("facts", [["birthday", "plan"], ["income", "plan"]])
def test_one_fine_fact_and_a_coarse_one(facts):
    frame = accounts()
    assert len(find(frame[[*facts, "channel"]]).units) == pytest.approx(500, abs=3)


def test_one_frequent_visitor_among_strangers():
    frame = accounts(returning=0)[[*FACTS, "paid"]]
    frame = pd.concat([frame, frame.iloc[[7] * 20].assign(paid=np.arange(20.0))], ignore_index=True)
    assert sorted(find(frame).units.sizes)[-2:] == [1, 21]


def test_a_join_of_coarse_columns(rng):
    left = pd.DataFrame(rng.integers(5, size=(1000, 12))).add_prefix("q")
    joined = left.loc[left.index.repeat(3)].assign(item=rng.choice(list("abcd"), 3000), cost=rng.random(3000))
    assert len(find(joined).units) == pytest.approx(1000, abs=5)


def test_chance_agreement_makes_no_units(rng):
    coarse = pd.DataFrame(rng.integers(3, size=(5000, 6))).add_prefix("q")
    amount, rate = (
        rng.choice([1, 2, 5, 10, 12, 20, 35], 5000) * 1000,
        rng.choice(rng.uniform(4, 25, 40).round(2), 5000),
    )
    loans = pd.DataFrame(
        {"amount": amount, "rate": rate, "instalment": (amount * (1 + rate / 100) / 36).round(2)}
    )
    angle = rng.uniform(0, 2 * np.pi, 1000)
    circle = pd.DataFrame({"x": np.cos(angle), "y": np.sin(angle)}).round(2)
    day = rng.integers(700, size=5000)
    weather = pd.DataFrame(rng.normal(10, 5, (700, 2)).round(1)[day], columns=["wind", "heat"])
    weather = weather.assign(day=pd.to_datetime(day, unit="D"), sold=rng.random(5000))[
        ["day", "heat", "sold"]
    ]
    for frame in (coarse, loans, circle, weather, people()):
        found = find(frame)
        assert not found.units.repeat and not found.personal


@pytest.mark.parametrize("labels", ["numbers", "nicknames"])
def test_a_label_that_only_acts_as_an_id(labels):
    frame = accounts(returning=1)
    codes = pd.factorize(frame.c0)[0]
    words = Faker().get_words_list()
    key = codes + 1 if labels == "numbers" else [words[code] + "ish" for code in codes]
    found = find(frame[["income", "plan", "paid"]].assign(k=key))
    assert found.personal["k"].reason == "acts as an id: it fixes income, plan"
    assert_units_are(found, frame.c0)


def test_account_numbers_typed_as_numbers_but_not_times(rng):
    codes = pd.factorize(accounts().c0)[0]
    card, seconds = (rng.integers(low, high, 500)[codes] for low, high in ((4e15, 5e15), (1.6e9, 1.7e9)))
    assert_units_are(find(pd.DataFrame({"n": card, "x": rng.random(len(codes))})), card)
    assert not find(pd.DataFrame({"n": seconds, "x": rng.random(len(codes))})).personal


@pytest.mark.parametrize("kind", ["user_name", "street_address", "ipv4", "joined", "badge", "number"])
@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
def test_other_ways_of_naming_someone_beside_one_coarse_fact(kind, locale):
    frame, fake = accounts(200, 1), Faker(locale)
    fake.seed_instance(0)
    own = {
        "joined": lambda: f"{fake.first_name()}_{fake.unique.last_name()}",
        "badge": lambda: fake.unique.bothify("B####"),
        "number": lambda: float(fake.unique.random_int(100_000, 999_999)),
    }.get(kind) or getattr(fake.unique, kind)
    found = find(frame[["plan", "paid"]].assign(v=frame.c0.map({key: own() for key in frame.c0.unique()})))
    assert found.personal["v"].withheld.all()
    assert_units_are(found, frame.c0)


def test_postcodes_that_run_with_their_state_are_kept(rng):
    code = rng.choice(rng.choice(90_000, 300) + 10_000, 2000)
    assert not find(pd.DataFrame({"zip": code.astype(str), "w": (code // 9000).astype(str)})).personal


def test_misspelt_names_are_one_person(rng):
    frame = (
        accounts(200, 0).loc[np.arange(200).repeat(30)].reset_index(drop=True).assign(paid=rng.random(6000))
    )
    slips = [
        name[:cut] + name[cut + 1 :] for name, cut in zip(frame.c1, rng.integers(9, size=6000), strict=True)
    ]
    found = find(frame[[*FACTS, "paid"]].assign(v=frame.c1.mask(rng.random(6000) < 0.1, pd.Series(slips))))
    assert found.personal["v"].withheld.all()
    assert_units_are(found, frame.c0)


@pytest.mark.parametrize("n_people", [2, 3, 5])
def test_a_handful_of_people_with_many_rows(rng, n_people):
    frame = accounts(n_people, 0).loc[np.arange(n_people).repeat(100)].reset_index(drop=True)
    login = frame.c1.str.lower().str.replace(" ", ".")
    found = find(frame[["c1", "birthday", "income"]].assign(v=login, paid=rng.random(len(frame))))
    assert set(found.personal) == {"c1", "v"}
    assert_units_are(found, frame.c0)


def test_a_whole_number_that_is_one_for_each_person_is_no_id(rng):
    frame = accounts(returning=1)[["c0", "plan", "birthday"]]
    frame["v"] = rng.integers(100_000, 200_000, 500)[pd.factorize(frame.c0)[0]]
    assert list(find(frame).personal) == ["c0"]


def test_a_name_or_an_account_inside_a_rare_label(rng):
    written = ["call Hans Zimmermann", "IBAN DE02120300000000202051"]
    personal = find(pd.DataFrame({"t": [*rng.choice(["ok", "no show"], 500), "late", *written]})).personal[
        "t"
    ]
    assert personal.profile.labels[personal.withheld].tolist() == written


def test_a_long_list_of_codes_stays_only_under_the_heading_of_a_thing(rng):
    labels = [f"k{n}" for n in rng.integers(1000, size=2000)]
    assert not find(pd.DataFrame({"flight": labels})).personal
    assert find(pd.DataFrame({"v": labels})).personal["v"].is_whole


@pytest.mark.parametrize("heading", ["city", "item", "postcode"])
def test_issued_codes_whose_figures_change_are_no_catalogue(rng, heading):
    owners = rng.integers(80, size=1000)
    codes = np.array([f"KX-{number}" for number in rng.integers(10**6, 10**7, 80)])
    figures = rng.lognormal(10, 0.5, 80)[owners] * rng.choice([1, 1.03], 1000)
    frame = pd.DataFrame({heading: codes[owners], "v7": figures.round(2)})
    assert heading in find(frame).personal
    assert not find(frame.rename(columns={"v7": "price"})).personal


def test_a_product_with_a_price_may_have_any_coarse_facts(rng):
    products = pd.DataFrame({"sku": [f"AB-{number}" for number in rng.choice(9000, 150, False) + 1000]})
    products["price"] = rng.lognormal(3, 1, 150).round(2)
    for name, n_values in {"v1": 30, "v2": 9, "v3": 7, "v4": 5}.items():
        products[name] = rng.integers(n_values, size=150)
    found = find(products.iloc[rng.integers(150, size=3000)].reset_index(drop=True))
    assert found.things == ["sku"] and not found.personal and not found.units.repeat


@pytest.mark.parametrize(("heading", "trait"), [("product_ref", "amount"), ("service", "lat")])
def test_one_trait_does_not_make_a_catalogue_of_customers(rng, heading, trait):
    loans = pd.DataFrame({heading: [f"LN-{number}" for number in rng.choice(899_999, 300, False) + 100_000]})
    loans[[trait, "v1"]] = rng.lognormal(10, 0.5, (300, 2)).round(2)
    assert heading in find(loans.iloc[rng.integers(300, size=3000)].reset_index(drop=True)).personal


@pytest.mark.parametrize("n_years", [1, 6])
def test_surnames_with_a_rate_and_a_salary_are_no_teams(rng, n_years):
    fake = Faker()
    fake.seed_instance(0)
    owners = rng.integers(30, size=3000)
    frame = pd.DataFrame({"team": np.array([fake.unique.last_name() for _ in range(30)])[owners]})
    frame["hourly_rate"] = rng.uniform(10, 60, 30).round(2)[owners]
    frame["year"] = rng.integers(n_years, size=3000) + 2015
    frame["v1"] = (rng.lognormal(10, 0.5, 30)[owners] * 1.03 ** (frame.year - 2015)).round(2)
    assert "team" in find(frame).personal
    opened = pd.Timestamp("1970-01-01") + pd.to_timedelta(rng.integers(15_000, size=30), "D")
    assert "team" in find(frame[["team"]].assign(opened=opened[owners])).personal


def test_a_catalogue_has_totals_and_a_shelf_life(rng):
    item = rng.integers(300, size=4000)
    frame = pd.DataFrame({"sku": [f"AB-{number + 1000}" for number in item]})
    frame["price"] = rng.lognormal(3, 1, 300).round(2)[item]
    frame["v1"] = (frame.price * rng.integers(1, 4, 4000)).round(2)
    assert not find(frame).personal
    named = frame.assign(sku=[f"kind {number}" for number in item], v2=rng.integers(3, 400, 300)[item])
    assert not find(named).personal


def test_a_day_with_a_date_of_birth_is_one_persons(rng):
    days = pd.DataFrame(
        {"day": pd.date_range("2021-01-01", periods=200), "v1": rng.lognormal(9, 1, 200).round(2)}
    )
    weather = days.loc[days.index.repeat(6)].reset_index(drop=True)
    assert find(weather).of_nobody == {1}
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(rng.integers(22_000, size=200), "D")
    assert_units_are(find(weather.assign(v2=born.repeat(6))), weather.day)


def test_round_numbers_under_a_partys_heading_are_ids_only_if_they_fix_something(rng):
    owners = rng.integers(60, size=3000)
    frame = pd.DataFrame({"employer": (rng.choice(240, 60, False) * 10 + 2500)[owners]})
    assert not find(frame).personal
    assert "employer" in find(frame.assign(v7=rng.uniform(1, 90, 60).round(2)[owners])).personal


def test_a_missing_id_beside_facts_that_never_come_together(rng):
    owners = rng.integers(200, size=4000)
    frame = pd.DataFrame(rng.choice(list("abcdefgh"), (200, 3))[owners], columns=["v1", "v2", "v3"])
    frame = frame.mask(owners[:, None] % 3 == np.arange(3))
    frame["patient_id"] = pd.Series(owners).map("P{:05}".format).mask(rng.random(4000) < 0.1)
    assert find(frame, patient_id="id").unit_columns == ["patient_id"]


def test_a_sequence_key_is_the_unit():
    frame = accounts()[["plan", "paid"]]
    table = describe(frame, plan="id").tables["table"].to_dict() | {"sequence_key": "plan"}
    assert_units_are(find_people(frame, table), frame.plan)


def test_the_customer_is_the_unit_among_orders_shops_and_products(rng):
    frame = accounts(returning=1)[["c0", "paid"]]
    frame["a"] = frame.c0 + "/" + rng.integers(3, size=len(frame)).astype(str)
    frame["b"] = (pd.factorize(frame.c0)[0] % 4).astype(str)
    frame["product_id"] = rng.integers(900, size=len(frame))
    assert_units_are(find(frame, a="id", b="id", c0="id", product_id="id"), frame.c0)


def test_rows_without_the_id_go_by_name_and_guests_are_strangers():
    frame = accounts(returning=1)[["c0", "c1", "paid"]]
    assert_units_are(find(frame.assign(c0=frame.c0.mask(frame.index % 4 == 0))), frame.c0)
    found = find(frame[["c0", "paid"]].assign(c0=frame.c0.mask(frame.index < 800, "guest")))
    assert (found.units.sizes[:800] == 1).all()
    assert found.personal["c0"].profile.labels[~found.personal["c0"].withheld].tolist() == ["guest"]


def test_closed_vocabularies_are_left_alone(rng):
    product, zone = rng.integers(120, size=3000), rng.zipf(1.3, 3000) % 200
    words = Faker().get_words_list()
    frame = pd.DataFrame(
        {
            "product": [f"{words[one]} {words[-one]}" for one in product],
            "price": rng.uniform(1, 90, 120).round(2)[product],
            "zone": [f"Z{one}" for one in zone],
            "b": zone % 6,
            "band": rng.choice(
                ["0-10000", "10000-25000", "25000-50000", "50000-100000", "100000-150000"], 3000
            ),
            "group": np.r_[
                rng.choice(["White", "Black"], 2999), ["Native Hawaiian or Other Pacific Islander"]
            ],
        }
    )
    found = find(frame)
    assert not found.units.repeat and not found.personal


@pytest.mark.parametrize("n_written", [6, 600])
def test_free_text_among_ordinary_labels(rng, n_written):
    fake = Faker("de_DE")
    written = [fake.unique.sentence() for _ in range(n_written)]
    frame = pd.DataFrame({"t": [*written, *rng.choice(["none", "see file"], 2000 - n_written)]})
    personal = find(frame).personal["t"]
    assert set(personal.profile.labels[personal.withheld]) == set(written) and not personal.is_whole


def test_a_lone_address_among_ordinary_labels(rng):
    personal = find(pd.DataFrame({"t": [*rng.choice(["web", "post"], 500), "ask a.b@example.org"]})).personal[
        "t"
    ]
    assert personal.profile.labels[personal.withheld].tolist() == ["ask a.b@example.org"]


def test_one_persons_note_on_many_rows_is_still_rare():
    frame = accounts(returning=1)[["c0", "paid"]]
    codes = pd.factorize(frame.c0)[0]
    personal = find(frame.assign(t=np.where(codes < 100, [f"w{code}" for code in codes], "none"))).personal[
        "t"
    ]
    assert np.count_nonzero(personal.withheld) == 100


def test_dates_and_times_held_as_categories_are_quantities(rng):
    stamps = pd.Series(pd.to_datetime(rng.integers(10**9, size=500), unit="s"))
    found = find(pd.DataFrame({"d": stamps.dt.strftime("%d/%m/%Y"), "t": stamps.dt.strftime("%H:%M:%S")}))
    assert {name: one.datetime_format for name, one in found.quantities.items()} == {
        "d": "%d/%m/%Y",
        "t": "%H:%M:%S",
    }


def test_clock_times_among_blanks_are_not_made_up(rng):
    times = [f"{hour}:{minute:02}" for hour, minute in rng.integers([8, 0], [17, 60], (300, 2))]
    frame = pd.DataFrame({"t": [*times, *[" "] * 100]})
    assert set(fit_table(frame).model.sample(400).t) == set(frame.t)


def test_a_measure_with_nulls_does_not_act_as_an_id_for_its_copies(rng):
    level = pd.Series(rng.integers(100, size=400))
    frame = pd.DataFrame(
        {name: level.mask(rng.random(400) < 0.2) * k for name, k in zip("abc", (1, 0.3, 0.7), strict=True)}
    )
    assert not find(frame).personal


ORDINARY_TEXT = {
    "weights": lambda rng: f"{rng.gamma(2, 3):.1f} kg",
    "waits": lambda rng: f"{rng.integers(2, 200)} days",
    "prices": lambda rng: f"${rng.lognormal(8, 1):,.2f}",
    "hours": lambda rng: f"{rng.integers(120, 190)}:{rng.choice([0, 15, 30, 45]):02}",
    "pressures": lambda rng: f"{rng.normal(125, 12):.0f}/{rng.normal(80, 8):.0f}",
    "boxes": lambda rng: "x".join(map(str, rng.choice([20, 30, 40, 60], 3))),
    "windows": lambda rng: rng.choice(["0800-1000", "0830-1030", "0915-1115", "1030-1230"]),
    "ages": lambda rng: str(rng.integers(18, 90)) if rng.random() < 0.95 else "?",
    "durations": lambda rng: f"{rng.integers(0, 8)}h {rng.integers(0, 12) * 5}m",
    "doses": lambda rng: f"{rng.integers(1, 20) * 10} mg x {rng.integers(1, 6)}",
}


@pytest.mark.parametrize("kind", ORDINARY_TEXT)
def test_measures_held_as_text_are_not_made_up(rng, kind):
    frame = pd.DataFrame({"v": [str(ORDINARY_TEXT[kind](rng)) for _ in range(900)], "x": rng.random(900)})
    model = fit_table(frame).model
    assert not model.protection.made_up and not model.protection.unit_columns
    real, made = (
        rows.v.str.replace(",", "").str.extract(r"([\d.]+)")[0].astype(float)
        for rows in (frame, model.sample(900))
    )
    assert made.median() == pytest.approx(real.median(), rel=0.05)


def test_colours_are_no_names(rng):
    assert not find(pd.DataFrame({"v": rng.choice(["Dark Brown", "Light Brown", "Pale Blue"], 300)})).personal


def test_populations_are_no_accounts_and_countries_no_names(rng):
    sizes = np.array([112_000, 406_000, 730_000, 980_000, 2_500_000, 3_200_000, 5_900_000, 9_400_000])
    countries = [*Provider.countries[:40], "El Salvador", "Sierra Leone"]
    frame = pd.DataFrame({"v": rng.choice(sizes, 600), "w": rng.choice(countries, 600)})
    assert not find(frame, v="categorical").personal


def test_names_and_accounts_that_many_rows_share_among_ordinary_labels(rng):
    secrets = [
        "Hans Zimmermann",
        "GB29NWBK60161331926819",
        "8465 Rosario Drive",
        "The Okafor family",
        "@mgarcia",
    ]
    shops = ["bakery", "fuel", "rent", "tax", "books", "trains", "cash"]
    frame = pd.DataFrame({"v": rng.choice([*secrets, *shops], 2000)})
    made = fit_table(frame).model.sample(2000).v
    assert set(made) & set(frame.v) == set(shops)
    assert sorted(made.value_counts()) == sorted(frame.v.value_counts())


def test_stock_answers_stay_among_many_names(rng):
    names = accounts(40, 0).c1.to_numpy()
    frame = pd.DataFrame({"v": rng.choice([*names, *["gift aid", "Send quote"] * 30], 3000)})
    assert set(fit_table(frame).model.sample(3000).v) & set(frame.v) == {"gift aid", "Send quote"}


def test_a_few_parties_with_birthdays(rng):
    few = accounts(8, 0)[["birthday", "income"]].assign(
        v=[f"{word}ish" for word in Faker().get_words_list()[:8]]
    )
    frame = few.iloc[rng.integers(8, size=2000)].reset_index(drop=True).assign(paid=rng.random(2000))
    made = fit_table(frame).model.sample(2000)
    assert not made[list(few)].isin(few.to_dict("list")).any(axis=None)


def test_a_few_drivers_are_made_up_and_are_not_the_unit(rng):
    frame = accounts(returning=1)[["c0", "income", "paid"]]
    frame["driver"] = rng.choice(["Tom", "Alice", "Zxavi", "Maria"], len(frame))
    frame["doctor"] = rng.choice(["Dr Okoye", "Dr Vantongeren", "Dr Li", "Dr Abara", "Dr Quist"], len(frame))
    frame["clinic"] = frame.doctor.str[3:] + " Family Surgery"
    found = find(frame)
    assert found.unit_columns == ["c0"] and set(found.personal) == {"c0", "driver", "doctor", "clinic"}


def test_names_in_capitals_or_missing_are_still_one_person(rng):
    frame = accounts(200, 0).loc[np.arange(200).repeat(12)].reset_index(drop=True)
    names = frame.c1.str.split().str[-1] + ", " + frame.c1.str.split().str[0]
    names = names.mask(rng.random(2400) < 0.12, names.str.upper()).mask(rng.random(2400) < 0.03)
    found = find(frame[["birthday", "income"]].assign(v=names, paid=rng.random(2400)))
    assert found.personal["v"].reason == "looks like names"
    assert len(found.units) == pytest.approx(200, abs=3)


def test_the_user_has_the_last_word():
    frame = accounts()[["c0", "plan", "channel", "paid"]]
    assert not find(frame, unit=False).units.repeat
    assert not find(frame, public=["c0"]).personal
    assert len(find(frame, unit=["plan", "channel"]).units) == 15
    assert find(frame, unit="plan").personal["plan"].reason == "given as the unit"
    with pytest.raises(InputError, match="unit names 'who', which is not a column"):
        find(frame, unit="who")
    with pytest.raises(InputError, match="'row', a key"):
        find(frame.assign(row=frame.index), public=["row"], key="row", row="id")


@pytest.mark.parametrize("name", ["staff", "member", "student"])
def test_a_count_under_a_persons_name_is_no_id(name):
    rng = np.random.default_rng(0)
    counts, serials = rng.poisson(rng.gamma(3, 20, 600)), rng.geometric(0.01, 1500).clip(max=150)
    for values, is_id in ((counts, False), (np.r_[serials, 1:151], True)):
        frame = pd.DataFrame({name: values, "paid": rng.gamma(2, 20, len(values)).round(2)})
        assert bool(fit_table(frame).model.protection[name]) == is_id


@pytest.mark.parametrize("code", ["P{:04}", "40063813{:05}"])
def test_a_catalogue_keeps_its_descriptions(rng, code):
    kinds = "mug lamp chair bag candle clock plate box frame towel"
    texts = [
        f"{first} {kind}"
        for first in ("red", "blue", "large", "steel", "soft", "tall")
        for kind in kinds.split()
    ]
    products = pd.DataFrame({"product": [code.format(7 * n) for n in range(60)], "description": texts})
    products["price"] = rng.uniform(1, 90, 60).round(2)
    lines = products.iloc[rng.integers(60, size=3000)].reset_index(drop=True)
    lines["total"] = (lines.price * rng.integers(1, 5, 3000)).round(2)
    found = find(lines)
    assert found.things == ["product", "description"] and not found.personal
