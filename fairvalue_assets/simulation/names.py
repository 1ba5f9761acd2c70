"""Invented names, put together from syllables."""

import numpy as np
import polars as pl

OPENINGS = (
    "Bal", "Bren", "Cas", "Dar", "Dov", "El", "Fen", "Gal", "Hov", "Ist", "Jor", "Kel", "Lum", "Mav",
    "Nor", "Osk", "Pel", "Quin", "Ras", "Sov", "Tal", "Ulm", "Ver", "Wen", "Yar", "Zel", "Ém", "Šar",
)  # fmt: skip
MIDDLES = (
    "a", "e", "i", "o", "u", "ara", "eli", "ino", "ova", "ume", "ade", "iko", "esa", "oru", "é", "ö",
)  # fmt: skip
FIRST_NAME_ENDINGS = ("n", "s", "l", "r", "m", "k", "d", "no", "ro", "vi")
LAST_NAME_ENDINGS = (
    "ndt", "vić", "rez", "lli", "sk", "mbe", "ton", "berg", "nho", "quet", "dal", "poul", "wen", "ño",
    "chuk", "stra", "gard", "zzi", "ford", "kan",
)  # fmt: skip
TOWN_ENDINGS = ("burg", "mouth", "ville", "grad", "dam", "polis", "stad", "wick", "lona", "heim", "ria")
CLUB_FORMS = ("FC {}", "{} United", "Sporting {}", "{} FC", "Atlético {}", "{} City", "Racing {}", "SV {}")


def _spell(numbers: np.ndarray, endings: tuple[str, ...]) -> pl.Series:
    words = [start + middle + end for start in OPENINGS for middle in MIDDLES for end in endings]
    return pl.Series(words).gather(numbers % len(words))


def first_names(rng: np.random.Generator, count: int) -> pl.Series:
    return _spell(rng.integers(2**31, size=count), FIRST_NAME_ENDINGS)


def last_names(rng: np.random.Generator, count: int) -> pl.Series:
    return _spell(rng.integers(2**31, size=count), LAST_NAME_ENDINGS)


def full_names(rng: np.random.Generator, count: int) -> pl.Series:
    return first_names(rng, count) + " " + last_names(rng, count)


def towns(rng: np.random.Generator, count: int) -> pl.Series:
    """Return distinct names of towns: once the spellings run out, they are numbered."""
    spellings = len(OPENINGS) * len(MIDDLES) * len(TOWN_ENDINGS)
    numbers = rng.permutation(max(count, spellings))[:count]
    suffixes = pl.Series([f" {1900 + lap}" if lap else "" for lap in numbers // spellings])
    return _spell(numbers, TOWN_ENDINGS) + suffixes


def club_names(rng: np.random.Generator, home_towns: pl.Series) -> pl.Series:
    forms = rng.choice(CLUB_FORMS, len(home_towns))
    return pl.Series([form.format(town) for form, town in zip(forms, home_towns, strict=True)])


def without_accents(name: pl.Expr) -> pl.Expr:
    return name.str.normalize("NFKD").str.replace_all(r"\p{M}", "")


def slug(name: pl.Expr) -> pl.Expr:
    return without_accents(name).str.to_lowercase().str.replace_all(" ", "-")
