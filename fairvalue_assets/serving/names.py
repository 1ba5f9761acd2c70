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
_SAME_SOUND = {2 * letter: letter for letter in ascii_lowercase}
_SAME_SOUND |= {"ae": "a", "oe": "o", "ue": "u", "y": "i"}
_SAME_SOUND |= {"jr": "junior", "utd": "united"}


@dataclass(frozen=True)
class NameIndex:
    rows: pl.DataFrame  # with a `name`, the likeliest to be meant first
    id_column: str

    def search(self, text: str) -> pl.DataFrame:
        """Return the rows that the text names, and then those whose names begin with its words."""
        key = key_of(text)
        found = pl.concat([self.named(key), self._with_words(key, whole_words=False)])
        return found.unique(self.id_column, maintain_order=True)

    def named(self, key: str) -> pl.DataFrame:
        """Return the row with that id, or the rows whose names have each word of the key."""
        if key.isdecimal():
            return self._keyed.filter(pl.col(self.id_column).cast(pl.String) == key.lstrip("0"))
        return self._with_words(key, whole_words=True)

    def with_initials(self, key: str) -> pl.DataFrame:
        """Return the rows whose initials begin with the key, as Paris Saint-Germain's do with "psg"."""
        if len(key) < _FEWEST_INITIALS:
            return self._keyed.clear()
        initials = pl.col("key").str.replace_all(r"\B\w| ", "")
        return self._keyed.filter(initials.str.starts_with(key))

    def misspelt(self, text: str) -> pl.DataFrame:
        """Return the rows whose names have a word within a letter or two of each word of the text.

        A word that is close to no known word is ignored.
        """
        known_words = self._keyed["key"].str.split(" ").explode().drop_nulls().unique().to_list()
        conditions = []
        for word in key_of(text).split():
            most_edits = min(len(word) // 4, 2)
            matches = extract(word, known_words, scorer=OSA.distance, score_cutoff=most_edits, limit=None)
            if matches:
                any_of_them = "|".join(close_word for close_word, _, _ in matches)
                conditions.append(pl.col("key").str.contains(rf"\b({any_of_them})\b"))
        return self._keyed.filter(conditions) if conditions else self._keyed.clear()

    def _with_words(self, key: str, *, whole_words: bool) -> pl.DataFrame:
        """Return the rows whose names have each word of the key, whatever its spelling and spaces."""
        words = pl.select(pl.lit(key).str.replace_many(_SAME_SOUND)).item().split()
        if not words:
            return self._keyed.clear()
        ending = r"\b" if whole_words else ""

        def has(word: str) -> pl.Expr:
            with_any_spaces = " ?".join(word)
            return pl.col("sound").str.contains(rf"\b{with_any_spaces}{ending}")

        return self._keyed.filter(pl.all_horizontal(map(has, words)) | has("".join(words)))

    @cached_property
    def _keyed(self) -> pl.DataFrame:
        key = folded(pl.col("name"))
        return self.rows.with_columns(key=key, sound=key.str.replace_many(_SAME_SOUND))


def key_of(text: str) -> str:
    """Return the text as names are compared: in lower case, without accents or punctuation."""
    valid_text = text.encode(errors="replace").decode()[:LONGEST_QUERY]
    return str(pl.select(folded(pl.lit(valid_text))).item())
