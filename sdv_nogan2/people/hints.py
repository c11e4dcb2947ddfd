"""What a column's name suggests. Values decide where they can; a name settles what they leave open."""

import re
import unicodedata
from enum import Enum

_PERSONS = """
person people individual customer cust client patient subject participant respondent user
username login member employee emp worker staff student pupil child applicant borrower holder
policyholder account acct donor voter player driver rider passenger guest visitor buyer owner
tenant resident author caller subscriber badge mrn ssn nhs kunde kunden mitarbeiter benutzer nutzer
mitglied konto patienten teilnehmer schuler personal personen personne utilisateur employe
salarie eleve compte cliente paciente usuario empleado alumno cuenta persona socio paziente
utente dipendente funcionario pessoa conta klant gebruiker medewerker klient pacjent pracownik
kund asiakas musteri hasta клиент пациент сотрудник пользователь 客户 顧客 患者 用户 会員 会员 员工 社員 고객 환자
회원
"""
_THINGS = """
product prod item sku article model brand category plan service drug medication ndc icd dx
diagnosis procedure test course movie film book song track game team store shop branch outlet
site warehouse supplier vendor merchant company firm department dept school hospital clinic ward
station stop route line airport origin dest destination carrier flight species variety breed
color colour ean upc gtin isbn barcode produkt artikel ware filiale produit magasin producto
articulo tienda prodotto articolo negozio produto loja winkel sklep urun товар продукт магазин
商品 产品 製品 店舗 상품
"""
_PLACES = """
zone area district neighborhood neighbourhood borough city town village county municipality zip
zipcode postcode postal fips tract location place street stadt ort plz postleitzahl bezirk kreis
gemeinde ville commune quartier ciudad zona barrio municipio citta comune cidade bairro stad
gemeente miasto город 城市
"""
_REGIONS = """
country nation nationality state province region language currency land staat bundesland pays
pais estado provincia paese regione kraj страна регион 国家 国 국가
"""
_IDS = "id ids idcode idnum key uuid guid no nr num number nummer numero номер 番号 编号 번호"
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


class Hint(Enum):
    NONE = ""
    PERSON = _PERSONS
    THING = _THINGS
    PLACE = _PLACES
    REGION = _REGIONS  # so few exist that none is a secret
    GIVEN_NAME = _GIVEN_NAMES
    FAMILY_NAME = _FAMILY_NAMES
    FULL_NAME = _FULL_NAMES
    ADDRESS = _ADDRESSES


_MEANINGS = {word: hint for hint in Hint for word in hint.value.split()}
_ID_WORDS, _FILLER_WORDS = set(_IDS.split()), set(_FILLERS.split())
_ENDING = re.compile(f"({'|'.join(_ID_WORDS | _FILLER_WORDS)})$")


def _words(name: str) -> list[str]:
    unaccented = re.sub(r"(?<=[a-zA-Z])[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", unaccented))
    return re.findall(r"[^\W\d_]+", spaced.lower())


def read_name(name: str) -> tuple[Hint, bool]:
    """What the name is about, going by its last telling word, and whether it says that the values are ids."""
    words = _words(name)
    # "id_cliente" is an id, but "no_children" and "number_of_visits" are counts.
    says_id = bool(words) and (words[-1] in _ID_WORDS or words[0] in ("id", "idcode"))
    if (hint := _MEANINGS.get("".join(words[-2:]))) is not None:
        return hint, False
    word = next((word for word in reversed(words) if word not in _ID_WORDS | _FILLER_WORDS), "")
    if word not in _MEANINGS and (ending := _ENDING.search(word)) and word[: ending.start()] in _MEANINGS:
        return _MEANINGS[word[: ending.start()]], says_id or ending[0] in _ID_WORDS
    return _MEANINGS.get(word, Hint.NONE), says_id
