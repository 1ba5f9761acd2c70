"""From a column of text to numbers, dates or labels.

A spelling is settled by the whole column, never by a guess.
Each parser gives null for a cell that it cannot read, and raises `AmbiguousCell` for one with two readings.
"""

from string import ascii_letters

import polars as pl

from fairvalue_assets.errors import UserError

BLANKS = [
    *("NA", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NaT", "NULL", "null", "None", "<NA>", r"\N", "-"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),  # Excel's
    *(".", "._", *(f".{letter}" for letter in ascii_letters)),  # Stata's and SAS's
]
_YES_AND_NO = {"yes": 1, "true": 1, "y": 1, "t": 1, "1": 1, "no": 0, "false": 0, "n": 0, "f": 0, "0": 0}
_WHOLE_NUMBER = r"^(-?\d+)[.,]0+$"
_TIME = r"(?i)[T ,:]+\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s*([AP]M)?\s*(Z|UTC|[+-]\d\d:?\d\d)?$"
_PLAIN_DATES = ("%Y-%m-%d", "%Y%m%d", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d", "%A-%d-%B-%Y", "%A-%B-%d-%Y")


class AmbiguousCell(UserError):
    """`text` can be read in two ways; whoever knows the file and row adds them."""

    def __init__(self, text: str, advice: str) -> None:
        super().__init__(f"{text!r} is ambiguous: {advice}.")
        self.text = text


def parse_numbers(cells: pl.Series, *, decimal_comma: bool = False, whole: bool = False) -> pl.Series:
    """Floats from 1234.5, 1,234.5 or 1.234,5. `decimal_comma` settles a column that could be either."""
    text = cells.str.replace_all(r"[\s€'’]", "").str.replace("−", "-", literal=True)
    point, comma = _numbers(text, ".", ",", whole), _numbers(text, ",", ".", whole)
    needs_point = (point.is_not_null() & comma.is_null()).any()
    needs_comma = (comma.is_not_null() & point.is_null()).any()
    if needs_point == needs_comma:
        for doubtful in cells.filter(point != comma):
            if needs_point or (decimal_comma and "." in doubtful):
                raise AmbiguousCell(doubtful, "write numbers without thousands separators")
    else:
        decimal_comma = needs_comma
    return comma.fill_null(point) if decimal_comma else point.fill_null(comma)


def parse_integers(cells: pl.Series, *, decimal_comma: bool = False) -> pl.Series:
    """Whole numbers, also when written as 123.0 or 1,234."""
    return parse_numbers(cells, decimal_comma=decimal_comma, whole=True).cast(pl.Int64)


def _numbers(text: pl.Series, decimal: str, thousands: str, whole: bool) -> pl.Series:
    shape = rf"^[+-]?(\d*|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)([{decimal}]\d*)?([eE][+-]?\d+)?$"
    plain = text.str.replace_all(thousands, "", literal=True).str.replace(decimal, ".", literal=True)
    values = plain.cast(pl.Float64, strict=False)
    valid = text.str.contains(shape) & (values.abs() < 2**53)
    return _where(values, valid & (values == values.floor()) if whole else valid)


def parse_dates(cells: pl.Series) -> pl.Series:
    """Dates in any common spelling with a four-digit year. A time of day is dropped."""
    text = (
        cells.str.strip_chars()
        .str.replace(_TIME, "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace(r"^(\d\d?)([A-Za-z]{3})(\d+)$", "${1}-${2}-${3}")  # Stata's and SAS's 12jun2024
        .str.replace_all(r"[\s,./-]+", "-")
    )
    for short in cells.filter(text.str.contains(r"^\d\d?-(\d\d?|[A-Za-z]+)-\d\d$")):
        raise AmbiguousCell(short, "write the year in full, as in 2024-06-12")
    day_first, month_first = dates_as(text, "%d-%m-%Y"), dates_as(text, "%m-%d-%Y")
    needs_day_first = (day_first.is_not_null() & month_first.is_null()).any()
    needs_month_first = (month_first.is_not_null() & day_first.is_null()).any()
    if needs_day_first == needs_month_first:
        for doubtful in cells.filter(day_first != month_first):
            if needs_month_first or "." not in doubtful:  # with dots, the day comes first everywhere
                raise AmbiguousCell(doubtful, "the day or the month may come first. Write it as YYYY-MM-DD")
    dates = month_first.fill_null(day_first) if needs_month_first else day_first
    for spelling in _PLAIN_DATES:
        dates = dates.fill_null(dates_as(text, spelling))
    return dates


def yes_and_no(spellings: pl.Series) -> dict[str, int]:
    """Return 1 for each of a column's spellings that means yes, and 0 for each that means no."""
    plain = spellings.str.to_lowercase().str.replace(_WHOLE_NUMBER, "${1}")
    others = plain.filter(~plain.is_in(list(_YES_AND_NO)))
    # F is a forward beside D and M, or a foreigner beside N alone. 1 is a number beside 2.
    if others.str.contains(r"^([a-z]|[\d.,+-]+)$").any() or set(plain) == {"f", "n"}:
        return {}
    pairs = zip(spellings, plain, strict=True)
    return {spelling: _YES_AND_NO[word] for spelling, word in pairs if word in _YES_AND_NO}


def tidy_labels(cells: pl.Series) -> pl.Series:
    """Return each category under its commonest spelling. Case, spacing and ways to say yes do not count."""
    labels = cells.str.replace(_WHOLE_NUMBER, "${1}").str.replace_all(r"\s+", " ")
    flags = yes_and_no(labels.drop_nulls().unique())
    meaning = labels.replace({label: str(flag) for label, flag in flags.items()}).str.to_lowercase()
    table = pl.DataFrame({"label": labels, "meaning": meaning})
    return table.select(pl.col("label").mode().min().over("meaning")).to_series()


def dates_as(text: pl.Series, spelling: str) -> pl.Series:
    dates = text.str.to_date(spelling, strict=False)
    return _where(dates, dates.dt.year().is_between(1800, 2200))  # %Y also takes "12" for a year


def _where(values: pl.Series, valid: pl.Series) -> pl.Series:
    return pl.select(pl.when(valid).then(values)).to_series()
