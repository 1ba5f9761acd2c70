"""Stored tables and documents over HTTP, as browsers do not follow a page's link to a local file."""

import re
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

import polars as pl

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.objects import TABLE, Objects
from fairvalue_assets.spreadsheets import as_csv_file

_HOST = "127.0.0.1"
FILES_PORT = 3917
# Links name a version, which is the same in any copy of the home.
_PATH = re.compile(
    r"/(?P<version>[0-9a-f]{16})(?P<suffix>[\w-]*\.\w+)/[\w-]+\.(?P<kind>csv|parquet|html|json)", re.ASCII
)
_TYPES = {"csv": "text/csv; charset=utf-8", "html": "text/html; charset=utf-8", "json": "application/json"}


def link_to(name: str, version: str, suffix: str, kind: str) -> str:
    """Return the URL of a stored file in the format `kind`. It works while `fairvalue ui` runs."""
    plain = re.sub(r"\W", "-", name, flags=re.ASCII)
    return f"http://{_HOST}:{FILES_PORT}/{version}{suffix}/{plain}.{kind}"


def serve_files(objects: Objects, port: int) -> ThreadingHTTPServer:
    """Start serving the stored files on loopback, in the background, and return the server."""

    class Files(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked = _PATH.fullmatch(self.path)
            host = self.headers.get("Host", "").partition(":")[0]
            if not asked or host not in (_HOST, "localhost"):
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            try:
                content = objects.read(asked["version"], asked["suffix"])
            except UserError as error:
                self.send_error(HTTPStatus.NOT_FOUND, explain=str(error))
                return
            if (asked["suffix"], asked["kind"]) == (TABLE, "csv"):
                content = as_csv_file(pl.read_parquet(content))
            is_page = asked["kind"] == "html" and asked["suffix"].endswith(".html")
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", _TYPES.get(asked["kind"], "application/octet-stream"))
            self.send_header("Content-Disposition", "inline" if is_page else "attachment")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_: Any) -> None:
            """Quiet, beside the UI's own log."""

    server = ThreadingHTTPServer((_HOST, port), Files)
    Thread(target=server.serve_forever, daemon=True).start()
    return server
