"""Fetching a release over HTTP: whole files or none, with progress, retries and checksums."""

import gzip
import hashlib
import logging
import sys
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources.cells import MAX_BYTES, MAX_EXPANSION, MAX_PACKED_BYTES, File

log = logging.getLogger("fairvalue")

RETRIES = 2
_TIMEOUT = (10, 30)  # seconds to connect, and of silence
_ZIP = "release.zip"
# SHA-256 of each .csv.gz of the release that the published study used.
PINNED_CHECKSUMS = {
    "players": "d22e407981d5b51a79bf8ff59835729f3526f7dc3495a6d8ed2f852ed2e86403",
    "appearances": "e096c2b158fc3d52c4550526c4d4850dd62f31007652f4bcae112eadb1646802",
    "game_events": "80eb3b2a85c780b2caaf1e8850c3d16de7f8b1240b53aaf415bdc56b641d7d68",
    "games": "142561989017d379bcf9e72bad0b87e0996bae0e7b710ebb3def9255f464c741",
    "player_valuations": "608e32e5ad2231074f3505c469ad727be66d7e6efda6af918afd85379439631d",
    "transfers": "90326983daf7e6ac7aabdfe62b90936d9bf1dd2171e53dec75c3751eb1620a83",
    "clubs": "aa57ab56e87faffaea1e8697439a32caf10116d8f2f2dfb3a57193c0bb1d641b",
    "competitions": "8924ddfbc0e9989f4a42a3c32ebb6faa671614625086d7fa84353f955352ea88",
}


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def published_versions(source: str, tables: Sequence[str]) -> list[list[str]]:
    """Return each file's ETag, date and size, from the server; an empty list where it does not say."""
    with ThreadPoolExecutor(len(tables)) as pool:
        files = _files(source, tables)
        return list(pool.map(_published_version, files, files.values()))


def download(source: str, tables: Sequence[str], folder: Path) -> Path:
    """Return the folder or the zip that holds the tables, once they are fetched into `folder`."""
    import pooch

    files = _files(source, tables)
    pooch.get_logger().setLevel(logging.WARNING)
    fetcher = pooch.Pooch(folder, "", dict.fromkeys(files), urls=files, retry_if_failed=RETRIES)
    before = published_versions(source, tables)
    for name, url in files.items():
        try:
            fetcher.fetch(name, downloader=_download_whole)
        except (OSError, ValueError) as error:
            raise UserError(f"Could not download {url}: {error}. Nothing was kept; try again.") from None
    after = published_versions(source, tables)
    if any(old and new and old != new for old, new in zip(before, after, strict=True)):
        raise UserError(
            f"{source} was updated during the download, which may mix two builds. Try again in a few minutes."
        )
    return folder / _ZIP if _ZIP in files else folder


def has_pinned_checksums(files: Mapping[str, File]) -> bool:
    def checksum(file: File) -> str:
        return hashlib.sha256(file.read_bytes()).hexdigest()

    return all(checksum(files[name]) == pinned for name, pinned in PINNED_CHECKSUMS.items())


def _files(source: str, tables: Sequence[str]) -> dict[str, str]:
    """Return the URL of each file to fetch, by its name."""
    try:
        address = urlsplit(source)
    except ValueError as error:
        raise UserError(f"{source} is not a valid URL: {error}.") from None
    if address.path.lower().endswith(".zip"):
        return {_ZIP: source}
    names = [f"{table}.csv.gz" for table in tables]
    return {name: address._replace(path=f"{address.path.rstrip('/')}/{name}").geturl() for name in names}


def _published_version(name: str, url: str) -> list[str]:
    import requests
    from requests.adapters import HTTPAdapter, Retry

    try:
        with requests.Session() as session:  # a dropped connection is tried again; no connection is offline
            session.mount(
                url, HTTPAdapter(max_retries=Retry(RETRIES, connect=0, respect_retry_after_header=False))
            )
            response = session.head(url, timeout=_TIMEOUT, allow_redirects=True)
    except (requests.RequestException, ValueError) as error:
        if "Read timed out" in str(error):  # once retried, it is a ConnectionError like any other
            raise UserError(f"{url} gave no answer in {_TIMEOUT[1]} seconds. Try again later.") from None
        raise UserError(
            f"Cannot reach {urlsplit(url).hostname or url}: are you offline? Give --source a folder or zip "
            "of the tables, or --release an archived one, or try `fairvalue demo`, which needs no network."
        ) from None
    if response.status_code in (404, 410):
        raise UserError(
            f"There is no {url}. Give --source the URL of a zip, or of a folder of .csv.gz files."
        )
    if not response.ok:  # some servers answer only GET, and a passing failure is retried there
        return []
    size = response.headers.get("Content-Length", "")
    _refuse_large(name, int(size) if size.isdigit() else 0)
    validators = [response.headers[key] for key in ("ETag", "Last-Modified") if key in response.headers]
    return [*validators, size] if validators else []


def _refuse_large(name: str, size: int) -> None:
    limit = MAX_BYTES if name == _ZIP else MAX_PACKED_BYTES
    if size > limit:
        raise UserError(f"{name} is too large: the limit for this download is {limit:,} bytes.")


def _download_whole(url: str, output: str, fetcher: Any) -> None:
    """Download one file for Pooch, which retries after a ValueError and keeps the file only on success."""
    import pooch
    from tqdm import tqdm

    name = next(name for name, address in fetcher.urls.items() if address == url)

    class Progress(tqdm):
        received = 0

        def update(self, size: int = 1) -> None:
            self.received += size
            _refuse_large(name, self.received)
            super().update(size)

        def reset(self) -> None:  # pooch then reports the whole file once more
            self.received = 0
            super().reset()

    with Progress(total=1, desc=name, unit="B", unit_scale=True, file=sys.stderr) as progress:
        pooch.HTTPDownloader(progressbar=progress, chunk_size=2**16, timeout=_TIMEOUT)(url, output, fetcher)
    try:
        _verify(Path(output), name)
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        log.warning("%s arrived truncated or damaged.", name)
        raise ValueError(f"it is truncated or damaged ({error})") from None


def _verify(path: Path, name: str) -> None:
    """Raise if the archive is truncated or damaged. A new release has no checksum but the one inside."""
    if name == _ZIP:
        zipfile.ZipFile(path).close()  # each member's checksum is checked as it is read
        return
    with gzip.open(path) as unpacked:  # seeking unpacks it, up to the most that the reader would accept
        unpacked.seek(min(MAX_BYTES, MAX_EXPANSION * path.stat().st_size + 2**25))
