"""Move each sequence past the keys that were loaded, so that an application can insert."""

import psycopg
from psycopg.sql import SQL, Identifier

# A sequence feeds a column as its identity, or through its default, whether or not the column owns it.
_FED_COLUMNS = """
    SELECT seqrelid, seqincrement > 0, nspname, relname, attname, typcategory = 'N'
    FROM (
        SELECT objid, refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'i'
        UNION
        SELECT refobjid, adrelid, adnum FROM pg_depend JOIN pg_attrdef ON pg_attrdef.oid = objid
        WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
    ) AS fed(seqrelid, attrelid, attnum)
    JOIN pg_sequence USING (seqrelid) JOIN pg_attribute USING (attrelid, attnum)
    JOIN pg_type ON pg_type.oid = atttypid JOIN pg_class ON pg_class.oid = attrelid
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p') AND NOT relispartition
"""
_LAST_DIGITS = r"substring({}::text FROM '([0-9]+)[^0-9]*$')::numeric"
_ADVANCE = """
    SELECT setval(seqrelid, least(greatest(last, seqmin), seqmax)::bigint)
    FROM pg_sequence, (SELECT {extreme}({number}) AS last FROM {table}) AS loaded
    WHERE seqrelid = {sequence}
        AND sign(seqincrement)::int * (last::numeric - coalesce(pg_sequence_last_value(seqrelid), seqstart)) >= 0
"""


def advance_sequences(driver: psycopg.Connection) -> None:
    """In a code such as INV-0042, the number is taken to be its last digits."""
    for sequence, rises, namespace, table, column, is_number in driver.execute(_FED_COLUMNS).fetchall():
        statement = SQL(_ADVANCE).format(
            extreme=SQL("max" if rises else "min"),
            number=SQL("{}" if is_number else _LAST_DIGITS).format(Identifier(column)),
            table=Identifier(namespace, table),
            sequence=sequence,
        )
        driver.execute(statement)
