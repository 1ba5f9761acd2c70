"""Archiving a release: from its source to validated tables, stored under the hash of their content."""

import logging

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.code import code_of
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.sources.download import is_url
from fairvalue_assets.sources.releases import (
    Release,
    SourceRead,
    last_read,
    list_releases,
    locate,
    record_read,
    source_stamp,
)

log = logging.getLogger("fairvalue")


def take_release(home: Home, source: str) -> Release:
    """Return the release that the source holds now, archived in the home.

    Nothing is read if neither the source nor the code that reads it has changed.
    """
    source = locate(source)
    stamp = source_stamp(source)
    reader = home.memoised("reader", lambda: code_of(_read).version)
    last = last_read(home, source)
    if last and (last.stamp, last.reader) == (stamp, reader) and last.release.is_kept(home):
        return last.release

    log.info("Reading the release at %s", source)
    release = _read(home, source)
    code_of(_read).require_unchanged()
    if not is_url(source) and source_stamp(source) != stamp:
        raise UserError(f"{source} changed while it was being read. Run again once it is complete.")
    if is_url(source) and not release.pinned:
        log.warning("This download differs from the published study's, and is used as a newer release.")
    release = _placed_in_history(release, list_releases(home), last.release if last else None)
    record_read(home, SourceRead(release=release, stamp=stamp, reader=reader))
    return release


def _read(home: Home, source: str) -> Release:
    from fairvalue_assets.sources.unpacking import read_release  # slow to import, and seldom needed

    return read_release(home, source)


def _placed_in_history(release: Release, known: list[Release], from_source: Release | None) -> Release:
    """Return the release with the row counts that fell since the previous one.

    A release that was archived before keeps its first date and comparison.
    """
    for seen in known:
        if seen.id == release.id:
            return release.model_copy(update={"archived_at": seen.archived_at, "fell_from": seen.fell_from})
    earlier = [*known, from_source] if from_source else known  # the source's own last release comes last
    comparable = [other for other in earlier if other.simulated == release.simulated]
    previous_rows = comparable[-1].rows if comparable else {}
    fell_from = {name: count for name, count in previous_rows.items() if count > release.rows[name]}
    for name, count in fell_from.items():
        log.warning(f"{name} fell from {count:,} rows in the previous release to {release.rows[name]:,}.")
    return release.model_copy(update={"fell_from": fell_from})
