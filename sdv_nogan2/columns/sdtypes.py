"""The sdtypes whose values are modelled. A column of any other is made up."""

MODELLED_SDTYPES = ("categorical", "boolean", "ordinal", "numerical", "datetime")
