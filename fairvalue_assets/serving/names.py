"""Finding the rows of a table, of players or of clubs, by an id or by a name as people type it."""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from fairvalue_assets.population.names import folded

LONGEST_QUERY = 100
_FEWEST_INITIALS = 3
# Spellings of one sound: Ødegaard and Odegard, Müller and Mueller.
_SLIPS = {2 * letter: letter for letter in ascii_lowercase} | {"ae": "a", "oe": "o", "ue": "u", "y": "i"}
_SLIPS |= {"jr": "junior", "utd": "united"}


@dataclass(frozen=True)
class NameIndex:
    rows: pl.DataFrame  # with a `name`, the likeliest to be meant first
    id_column: str

    def search(self, text: str) -> pl.DataFrame:
        """Those whom the text names, then those whose names begin so."""
        key = key_of(text)
        found = pl.concat([self.named(key), self._with_words(key, ending="")])
        return found.unique(self.id_column, maintain_order=True)

    def named(self, key: str) -> pl.DataFrame:
        if key.isdecimal():
            return self._keyed.filter(pl.col(self.id_column).cast(pl.String) == key.lstrip("0"))
        return self._with_words(key, ending=r"\b")

    def with_initials(self, key: str) -> pl.DataFrame:
        initials = pl.col("key").str.replace_all(r"\B\w| ", "")
        return self._keyed.filter(initials.str.starts_with(key), len(key) >= _FEWEST_INITIALS)

    def misspelt(self, text: str) -> pl.DataFrame:
        """Names with a word within a letter or two of each of the text's that is like any name."""
        known = self._keyed["key"].str.split(" ").explode().drop_nulls().unique().to_list()
        near = (
            extract(word, known, scorer=OSA.distance, score_cutoff=min(len(word) // 4, 2), limit=None)
            for word in key_of(text).split()
        )
        wanted = [rf"\b({'|'.join(word for word, _, _ in close)})\b" for close in near if close]
        return self._keyed.filter(pl.lit(bool(wanted)), *map(pl.col("key").str.contains, wanted))

    def _with_words(self, key: str, ending: str) -> pl.DataFrame:
        """Names that have each word of the key, whatever its slips and spaces."""
        words = pl.select(pl.lit(key).str.replace_many(_SLIPS)).item().split()
        if not words:
            return self._keyed.clear()
        *each, joined = (
            pl.col("sound").str.contains(rf"\b{' ?'.join(word)}{ending}") for word in (*words, "".join(words))
        )
        return self._keyed.filter(pl.all_horizontal(each) | joined)

    @cached_property
    def _keyed(self) -> pl.DataFrame:
        key = folded(pl.col("name"))
        return self.rows.with_columns(key=key, sound=key.str.replace_many(_SLIPS))


def key_of(text: str) -> str:
    return str(pl.select(folded(pl.lit(text.encode(errors="replace").decode()[:LONGEST_QUERY]))).item())
