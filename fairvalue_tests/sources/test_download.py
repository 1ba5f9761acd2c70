import hashlib
import shutil
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread

import pytest

from fairvalue_assets.errors import UserError
from fairvalue_assets.sources import download
from fairvalue_assets.sources.archive import take_release
from fairvalue_assets.sources.releases import TABLES, known_release, list_releases, source_stamp

GAMES = "games.csv.gz"


class Bucket(BaseHTTPRequestHandler):
    """Serves `server.files`; each of `server.faults` spoils one download of the games."""

    def do_HEAD(self):
        Event().wait(self.server.delay)
        body = self.server.files.get(self.path[1:])
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        if self.server.validators:
            self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.end_headers()
        return body

    def do_GET(self):
        self.server.fetched.append(self.path[1:])
        body = self.do_HEAD()
        self.wfile.write(
            self.server.faults.pop()(body) if self.path[1:] == GAMES and self.server.faults else body
        )

    def log_message(self, *_):
        pass


def cut(body):
    return body[: len(body) // 2]


def corrupt(body):
    return body[:-8] + bytes(8)


@pytest.fixture
def bucket(tiny, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.socket.listen(32)
        server.files = {file.name: file.read_bytes() for file in tiny.iterdir()}
        server.faults, server.fetched, server.validators, server.delay = [], [], True, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def assert_nothing_kept(home):
    assert {path.name for path in home.folder.iterdir()} <= {
        "format.json",
        "memo",
    }  # the reader's own version


def test_a_download_is_the_same_release_and_happens_once(home, tiny, bucket, caplog, capsys):
    release = take_release(home, bucket.url)
    assert "newer release" in caplog.text
    assert f"{GAMES}: 100%" in capsys.readouterr().err
    assert take_release(home, bucket.url) == known_release(home, bucket.url) == release
    assert len(bucket.fetched) == len(TABLES)
    assert take_release(home, str(tiny)).id == release.id
    bucket.files[GAMES] += b"\0"
    assert known_release(home, bucket.url) is None


def test_the_pinned_checksums_are_recognised(home, bucket, caplog, monkeypatch):
    checksums = {name: hashlib.sha256(bucket.files[f"{name}.csv.gz"]).hexdigest() for name in TABLES}
    monkeypatch.setattr(download, "PINNED_CHECKSUMS", checksums)
    assert take_release(home, bucket.url).pinned
    assert "newer release" not in caplog.text


def test_a_zip_is_downloaded_afresh_from_a_server_that_gives_no_versions(home, tiny, bucket):
    bucket.files = {"all.zip": Path(shutil.make_archive(tiny.parent / "all", "zip", tiny)).read_bytes()}
    bucket.validators = False
    for _ in range(2):
        take_release(home, f"{bucket.url}/all.zip")
    assert (len(bucket.fetched), len(list_releases(home))) == (2, 1)


def test_a_cut_or_corrupt_download_is_tried_again(home, bucket):
    bucket.faults = [cut, corrupt]
    assert take_release(home, bucket.url).rows["games"] == 200
    assert bucket.fetched.count(GAMES) == 3


def test_a_download_that_keeps_failing_leaves_nothing(home, bucket):
    bucket.faults = [cut] * 3
    with pytest.raises(UserError, match=f"Could not download .*{GAMES}"):
        take_release(home, bucket.url)
    assert_nothing_kept(home)


def test_a_download_during_a_sync_is_refused(home, bucket):
    def sync(body):
        bucket.files["players.csv.gz"] += b"\0"
        return body

    bucket.faults = [sync]
    with pytest.raises(UserError, match="may mix two builds"):
        take_release(home, bucket.url)
    assert_nothing_kept(home)


def test_a_missing_or_oversized_file_is_refused_before_any_download(home, bucket, monkeypatch):
    with pytest.raises(UserError, match=r"There is no .*/elsewhere/players\.csv\.gz"):
        take_release(home, f"{bucket.url}/elsewhere")
    monkeypatch.setattr(download, "MAX_PACKED_BYTES", 100)
    with pytest.raises(UserError, match="too large"):
        take_release(home, bucket.url)
    assert bucket.fetched == []


def test_a_server_that_takes_five_seconds_is_waited_for(bucket):
    prompt = source_stamp(bucket.url)
    bucket.delay = 5
    assert source_stamp(bucket.url) == prompt


def test_a_server_that_never_answers_is_not_called_offline(bucket, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT", (10, 0.02))
    bucket.delay = 60
    with pytest.raises(UserError, match="gave no answer"):
        source_stamp(bucket.url)


def test_offline_names_the_ways_out(home, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf, pytest.raises(UserError, match=r"offline.*--source.*`fairvalue demo`"):
        deaf.bind(("127.0.0.1", 0))
        take_release(home, f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert_nothing_kept(home)
