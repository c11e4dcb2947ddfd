import pytest

from sdv_nogan2 import InputError
from sdv_nogan2.common.database_address import database_at, find_database, without_passwords
from tests.databases.support import execute


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hush@localhost:5432/shop",
        "postgres://ann:a@hush@localhost/shop",
        "postgresql+psycopg://ann:hush/hush@localhost/shop",
        "postgresql://ann:hush?x=hush@localhost/shop",
        "postgresql://localhost/shop?user=ann&password=hush",
        "postgresql://localhost/shop?password=hush@hush",
    ],
)
def test_no_password_is_shown(url):
    address = find_database(url)
    assert address.dialect == "postgresql"
    assert "hush" not in f"{address} {address!r} {address.name} {without_passwords(f'No such file: {url}')}"


@pytest.mark.parametrize(
    "text", ["mysql://ann:hush@localhost/shop", "postgresql:/ann:hush@localhost", "password=hush"]
)
def test_other_urls_are_refused_unquoted(text):
    with pytest.raises(InputError, match="postgresql://") as refusal:
        database_at(text)
    assert "hush" not in str(refusal.value)


def test_a_file_is_told_by_its_suffix_or_its_content():
    assert find_database(execute("history", "CREATE TABLE visits (url)")).dialect == "sqlite"
    assert find_database("new.DB").dialect == "sqlite"
    assert str(find_database("sqlite:////data/shop")) == "/data/shop"
    assert find_database("orders.csv") is None
