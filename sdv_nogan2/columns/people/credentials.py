"""Passwords, keys and tokens. These are made up however many rows share them, as they may a first password."""

import hashlib
import re

import pandas as pd

_N_EXAMPLES = 200
_SECRET_NAME = re.compile(
    r"(?i)passw|pass.?(code|phrase)|pwd|secret(?!ar)|credential|(token|salt|hash)$"
    r"|(api|access|private|signing|licen[cs]e|encryption).?key"
    r"|(door|access|alarm|security).?code|(^|[\W_])(pin|pw|otp)$"
)
_CREDENTIAL = re.compile(
    r"""(?ix)
    (://[^\s/:@]*:) [^\s/@]+ (?=@)  # a password in an address
    | ((?:passw(?:or)?d|pwd|secret|token|api.?key) ["']? (?:\s*=|(?<=["']):|:\s(?=\S+$)) \s* ["']?) [^\s"';&]+
    | (?<![a-z\d]) (?=[a-z]*\d+[a-z]+\d+[a-z]+\d) [a-z\d]{20,}  # a long random token
    """
)


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def holds_a_credential(label: str) -> bool:
    return bool(_CREDENTIAL.search(label))


def holds_credentials(texts: pd.Series) -> bool:
    """Going by its commonest labels, as only what rows share is ever learnt."""
    return any(map(holds_a_credential, texts.value_counts().index[:_N_EXAMPLES]))


def with_credentials_scrambled(label: str) -> str:
    """Differently in each label, since a part that many labels share would be learnt as their layout."""

    def scrambled(found: re.Match[str]) -> str:
        opening = found[1] or found[2] or ""
        length = len(found[0]) - len(opening)
        return opening + hashlib.shake_128(label.encode()).hexdigest(length)[:length]

    is_a_document = label.startswith(("{", "["))  # each of its values is made up by itself
    return label if is_a_document else _CREDENTIAL.sub(scrambled, label)
