"""Players' names as they are compared: for look-up, and for matching across sources."""

import polars as pl

# Letters that Unicode does not split into a base and an accent.
_UNDECOMPOSED = {
    "ø": "o",
    "đ": "dj",
    "ð": "d",
    "ł": "l",
    "ı": "i",
    "æ": "ae",
    "œ": "oe",
    "ß": "ss",
    "þ": "th",
}


def folded(name: pl.Expr) -> pl.Expr:
    """Return the name in lower case, without accents or punctuation."""
    letters = name.str.to_lowercase().str.normalize("NFKD").str.replace_all(r"[\p{M}'’]", "")
    return letters.str.replace_many(_UNDECOMPOSED).str.replace_all(r"\W+", " ").str.strip_chars()
