"""What a column's name suggests. It is only a suggestion: the values must bear it out."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

_PERSONS = """
person people individual customer cust client patient subject participant respondent user
username login member employee emp worker staff student pupil child applicant borrower holder
policyholder account acct donor voter player driver rider passenger guest visitor buyer owner
tenant resident author caller subscriber contestant candidate carer doctor physician nurse teacher
screenname nickname nick handle alias badge mrn ssn nhs kunde kunden mitarbeiter benutzer nutzer
mitglied konto patienten teilnehmer schuler personal personen personne utilisateur employe
salarie eleve compte cliente paciente usuario empleado alumno cuenta persona socio paziente
utente dipendente funcionario pessoa conta klant gebruiker medewerker klient pacjent pracownik
kund asiakas musteri hasta клиент пациент сотрудник пользователь 客户 顧客 患者 用户 会員 会员 员工 社員 고객 환자
회원
"""
_OWNERS = """
firm company business employer supplier vendor merchant trader contractor seller provider store shop
branch outlet farm household hh hhid home family fam device phone sensor meter card vehicle animal
operator practice agent manager judge lawyer
firma unternehmen lieferant haushalt filiale entreprise fournisseur menage magasin empresa proveedor
hogar tienda azienda fornitore negozio loja bedrijf winkel sklep компания магазин 公司 会社 店舗
"""
_STOCK_CODES = "sku ean upc gtin isbn ndc"
_THINGS = f"""
{_STOCK_CODES} product prod item article model brand make manufacturer category kind type class grade plan service
job occ occupation industry sector drug medication icd dx cpt drg naics diagnosis procedure test course
movie film book song track game team department dept route line carrier flight species variety breed
color colour barcode produkt artikel ware kategorie beruf produit categorie producto
articulo categoria prodotto articolo produto urun товар продукт 商品 产品 製品 상품
"""
_PLACES = """
zone area district neighborhood neighbourhood borough city town village county municipality birthplace
fips fip statefip school hospital ward station stop airport origin dest destination stadt ort bezirk kreis
gemeinde ville commune quartier ciudad zona barrio municipio citta comune cidade bairro stad
gemeente miasto город 城市
"""
_LOCALITIES = "zip zipcode postcode postal tract location place site street plz postleitzahl"
_REGIONS = """
country nation nationality state province region language currency land staat bundesland pays
pais estado provincia paese regione kraj страна регион 国家 国 국가
"""
_KEYS = "id ids idcode idnum key uuid guid"
_IDS = f"{_KEYS} no nr num number nummer numero номер 番号 编号 번호"
_MEASURES = """
amount amt total sum price cost fee charge salary wage wages income pay earnings revenue sales spend
spent profit balance value count quantity qty population pop size weight height length distance volume
duration age score rank time day days week weeks month months year years period seconds minutes hours
"""
_TIMES = """
t time timestamp date day week month quarter year yr period step tick hour minute second wave
jahr monat woche datum zeit annee mois semaine ano mes semana fecha anno mese jaar maand rok год 年
"""
_TRAITS = """
price amount charge cost msrp rrp mrp fee fare tariff rate tax vat discount margin weight size length width height
depth volume dose strength calories stock lat latitude lon lng long longitude elevation distance population pop
preis tarif prix precio prezzo preco prijs cena цена 价格 価格 가격
"""
_DATES_OF_THINGS = (
    "release released launch launched published founded opened built introduced sched scheduled"
)
_FILLERS = "code name nom nombre nome naam de del do du di ref"
_GIVEN_NAMES = "firstname givenname forename fname vorname prenom voornaam imie имя"
_FAMILY_NAMES = """
lastname familyname surname lname maidenname nachname familienname apellido apellidos cognome
sobrenome achternaam nazwisko фамилия
"""
_ADDRESSES = (
    "address addr adresse anschrift direccion domicilio indirizzo endereco adres адрес 住所 地址 주소"
)
_FULL_NAMES = "fullname фио 氏名 姓名"
_PERSONAL_SDTYPES = {
    "email": "email emailaddress",
    "phone_number": "phone telephone tel mobile fax cellphone phonenumber",
    "ssn": "ssn socialsecurity",
    "credit_card_number": "creditcard creditcardnumber",
    "iban": "iban",
    "swift11": "swift",
    "vin": "vin",
    "license_plate": "license licence licenseplate numberplate",
    "first_name": _GIVEN_NAMES,
    "last_name": _FAMILY_NAMES,
    "street_address": "streetaddress addressline",
    "city": "city",
    "postcode": "zip zipcode postcode postalcode",
    "ipv4_address": "ip ipaddress ipv",
    "mac_address": "macaddress",
    "user_agent": "useragent",
}


class Hint(Enum):
    """What a heading is about. The value lists the words that say so."""

    NONE = ""
    PERSON = _PERSONS
    OWNER = _OWNERS  # a party that rows are seldom about, or what belongs to one party
    THING = _THINGS
    PLACE = _PLACES
    LOCALITY = _LOCALITIES  # a district, or one front door
    REGION = _REGIONS  # so few exist that none is a secret
    GIVEN_NAME = _GIVEN_NAMES
    FAMILY_NAME = _FAMILY_NAMES
    FULL_NAME = _FULL_NAMES
    ADDRESS = _ADDRESSES


PUBLIC_HINTS = (Hint.THING, Hint.PLACE, Hint.LOCALITY, Hint.REGION)
"""These name what may belong to nobody."""

PARTY_HINTS = (Hint.PERSON, Hint.OWNER)
"""These name a party."""


class NameReading(NamedTuple):
    hint: Hint
    says_id: bool  # that the values are ids


_MEANINGS = {word: hint for hint in Hint for word in hint.value.split()}
_ID_WORDS = set(_IDS.split())
_EMPTY_WORDS = _ID_WORDS | set(_FILLERS.split())
_SDTYPES = {word: sdtype for sdtype, words in _PERSONAL_SDTYPES.items() for word in words.split()}
_ENDING = re.compile(f"({'|'.join(_EMPTY_WORDS)})$")


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """In lower case and without accents. "birthDate" and "birth_date" have the same."""
    unaccented = re.sub(r"(?<=[a-zA-Z])[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", unaccented))
    return tuple(re.findall(r"[^\W\d_]+", spaced.lower()))


def read_name(name: str) -> NameReading:
    """What the name is about, going by its last telling word, and whether it says that the values are ids."""
    return _read_words(_words(name))


def _read_words(words: tuple[str, ...]) -> NameReading:
    # "id_cliente" is an id, but "no_children" and "number_of_visits" are counts.
    says_id = bool(words) and (words[-1] in _ID_WORDS or words[0] in ("id", "idcode"))
    last_two = "".join(words[-2:])
    if last_two in _MEANINGS:
        return NameReading(_MEANINGS[last_two], False)
    word = next((word for word in reversed(words) if word not in _EMPTY_WORDS), "")
    if word in _MEANINGS:
        return NameReading(_MEANINGS[word], says_id)
    # The ending may be joined on, as in "Kundennummer".
    ending = _ENDING.search(word)
    if ending and word[: ending.start()] in _MEANINGS:
        return NameReading(_MEANINGS[word[: ending.start()]], says_id or ending[0] in _ID_WORDS)
    return NameReading(Hint.NONE, says_id)


def hint_of_labels(labels: Iterable[str]) -> Hint:
    """What a word that begins every label is about, as in "Zone 12" or "SKU-104233"."""
    openings = {re.split(r"[\W\d_]", label)[0] for label in labels}
    if len(openings) != 1:
        return Hint.NONE
    # Past the cache, which must not keep a word from the rows.
    return _read_words(_words.__wrapped__(openings.pop())).hint


def names_a_key(name: str) -> bool:
    """As "customerID", "userid" and "id_cliente" do. A "number" may as well be a count."""
    words = _words(name) or ("",)
    is_joined = words[-1].endswith("id") and words[-1][:-2] in _MEANINGS
    return is_joined or words[0] == "id" or words[-1] in _KEYS.split()


def _has_one_of(name: str, words: str) -> bool:
    return not set(_words(name)).isdisjoint(words.split())


def names_a_measure(name: str) -> bool:
    return _has_one_of(name, _MEASURES)


def names_a_time(name: str) -> bool:
    """As "week" and "fiscal_year" do, and "year_built" does not."""
    return not set(_words(name)[-1:]).isdisjoint(_TIMES.split())


def names_a_trait(name: str, is_date: bool) -> bool:
    """Whether it is something that a product or a place has, such as a price or a date of release."""
    return _has_one_of(name, _DATES_OF_THINGS) or (not is_date and _has_one_of(name, _TRAITS))


def names_a_stock_code(name: str) -> bool:
    """Unlike a "product" or a "service", which may be one customer's loan or meter."""
    return _has_one_of(name, _STOCK_CODES)


def personal_sdtype(name: str) -> str | None:
    """The sdtype of personal details that a name ends in, as "home_phone_no" does and "city_population" does not."""
    words = _words(name)
    endings = ["".join(words[-2:]), "".join(words[-1:])]
    if words and words[-1] in _ID_WORDS | {"code", "name"}:
        endings += ["".join(words[-3:-1]), "".join(words[-2:-1])]
    return next((_SDTYPES[ending] for ending in endings if ending in _SDTYPES), None)
