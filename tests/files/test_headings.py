import pandas as pd
import pytest
from faker import Faker

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import Spelling, read_table, write_table


def people(fields, n_rows=60, locale="en_US"):
    fake = Faker(locale)
    fake.seed_instance(3)
    return pd.DataFrame({field: [str(getattr(fake, field)()) for _ in range(n_rows)] for field in fields})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.csv"


@pytest.mark.parametrize(
    "fields",
    [
        ["name"],
        ["first_name", "last_name"],
        ["name", "city", "job"],
        ["email", "street_address"],
        ["phone_number", "company"],
        ["date", "color_name"],
        ["uuid4", "ssn"],
        ["random_int", "pyint"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
def test_a_first_row_of_data_is_refused_and_a_header_is_not(path, fields, locale):
    frame = people(fields, locale=locale)
    frame.to_csv(path, index=False, header=False)
    with pytest.raises(InputError, match="looks like data.*--header-rows 0"):
        read_table(path)
    for headings in (fields, [field.replace("_", " ").title() for field in fields]):
        frame.to_csv(path, index=False, header=headings)
        assert list(read_table(path)) == headings


@pytest.mark.parametrize(
    ("title", "choices"), [("", {"skip_rows": 0}), ("Staff\n\n", {}), ("Staff,of,2024\n", {"skip_rows": 1})]
)
def test_titles_do_not_hide_the_lack_of_a_header(path, title, choices):
    frame = people(["name", "email", "city"])
    path.write_text(title + frame.to_csv(index=False, header=False))
    with pytest.raises(InputError, match="--header-rows 0"):
        read_table(path, **choices)
    read = read_table(path, header_rows=0, **choices)
    assert list(read) == ["column_1", "column_2", "column_3"]
    assert read.to_numpy().tolist() == frame.to_numpy().tolist()


def test_a_workbook_without_a_header_is_refused(tmp_path):
    frame = people(["name", "email"]).assign(born=pd.date_range("1970", periods=60, freq="97D"))
    frame.to_excel(tmp_path / "in.xlsx", index=False, header=False)
    with pytest.raises(InputError, match="--header-rows 0"):
        read_table(tmp_path / "in.xlsx")
    assert read_table(tmp_path / "in.xlsx", header_rows=0)["column_3"].tolist() == frame["born"].tolist()


@pytest.mark.parametrize(
    "header", ["0,1,2", "V1,V2,V3", "1990,2000,2005", "Mark,Grant,Age", "10,20,30", "n,0,1"]
)
def test_headings_that_could_be_values_pass(path, header):
    path.write_text(header + "\n" + "".join(f"{row % 7},{row * 70},{row % 31}\n" for row in range(50)))
    assert list(read_table(path)) == header.split(",")


def test_rising_numbers_are_not_taken_for_numbered_headings(path):
    path.write_text("".join(f"{row},{20 + row % 40},{30_000 + 17 * row}\n" for row in range(1, 50)))
    with pytest.raises(InputError, match="looks like data"):
        read_table(path)


def test_the_user_can_confirm_a_header(path):
    path.write_text("7,3\n5,4\n8,2\n")
    assert list(read_table(path, header_rows=1)) == ["7", "3"]


def test_blanks_in_a_first_row_of_data_stay_blanks(path):
    path.write_text(",a,1,x\n2,,3,y\n")
    spelling = Spelling()
    write_table(
        read_table(path, header_rows=0, spelling=spelling), path.with_name("out.csv"), spelling=spelling
    )
    assert path.with_name("out.csv").read_text() == "column_1,column_2,column_3,column_4\n,a,1,x\n2,,3,y\n"
