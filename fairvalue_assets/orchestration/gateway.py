"""What a browser talks to under `fairvalue ui`: the home's files, and for all else Dagster's web server.

Dagster can serve no file of ours, and shows a link as it was stored. So this stands before it, on one port.
"""

import asyncio
import re
from contextlib import closing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection
from urllib.parse import urlsplit

import polars as pl
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.links import FILE_PATH, FILES, with_links_under
from fairvalue_assets.orchestration.objects import TABLE, Objects
from fairvalue_assets.spreadsheets import as_csv_file

HOST = "127.0.0.1"
_TYPES = {"csv": "text/csv", "html": "text/html", "json": "application/json"}
# Each connection has its own of these headers.
_NOT_PASSED_ON = {"connection", "content-length", "transfer-encoding", "accept-encoding", "date", "server"}
# A page's scripts run, but not as the UI, whose address it shares.
_SANDBOX = "sandbox allow-scripts allow-downloads allow-modals allow-popups allow-popups-to-escape-sandbox"


@dataclass(frozen=True)
class Gateway:
    objects: Objects
    dagster_port: int
    public_url: str = ""

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url).path

    def app(self) -> Starlette:
        """Return the application. It answers only to this machine's names, and to the public one."""
        hosts = [HOST, "localhost", urlsplit(self.public_url).hostname or HOST]
        routes = [
            Route(f"{self.prefix}{FILES}/{{path:path}}", self._file),
            WebSocketRoute(f"{self.prefix}/graphql", self._relay),
            Route("/{path:path}", self._forward, methods=["GET", "POST"]),
        ]
        only_hosts = Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
        return Starlette(routes=routes, middleware=[only_hosts])

    def _file(self, request: Request) -> Response:
        asked = re.fullmatch(FILE_PATH, f"/{request.path_params['path']}", re.ASCII)
        if not asked:
            return PlainTextResponse("That is no link to a stored file.", HTTPStatus.NOT_FOUND)
        try:
            content = self.objects.read(asked["version"], asked["suffix"])
        except UserError as error:
            return PlainTextResponse(str(error), HTTPStatus.NOT_FOUND)
        if (asked["suffix"], asked["kind"]) == (TABLE, "csv"):
            content = as_csv_file(pl.read_parquet(content))
        is_page = asked["kind"] == "html" and asked["suffix"].endswith(".html")
        download = {"Content-Disposition": f"attachment; filename={asked['name']}"}
        headers = {"Content-Security-Policy": _SANDBOX} if is_page else download
        media_type = _TYPES.get(asked["kind"], "application/octet-stream")
        return Response(content, headers=headers, media_type=media_type)

    async def _forward(self, request: Request) -> Response:
        try:
            return await run_in_threadpool(self._answer_of_dagster, request, await request.body())
        except ConnectionError:
            return PlainTextResponse("Dagster's web server has stopped.", HTTPStatus.BAD_GATEWAY)

    def _answer_of_dagster(self, request: Request, body: bytes) -> Response:
        target = f"{request.scope['raw_path'].decode()}?{request.url.query}".removesuffix("?")
        asked = {name: value for name, value in request.headers.items() if name not in _NOT_PASSED_ON}
        with closing(HTTPConnection(HOST, self.dagster_port)) as connection:
            connection.request(request.method, target, body, asked)
            answer = connection.getresponse()
            content = answer.read()
        if answer.headers.get_content_type() == "application/json":
            content = with_links_under(self.prefix, content.decode()).encode()
        headers = {name: value for name, value in answer.getheaders() if name.lower() not in _NOT_PASSED_ON}
        return Response(content, answer.status, headers)

    async def _relay(self, browser: WebSocket) -> None:
        """Pass on the messages by which a run's page follows its log, until either side hangs up."""
        address = f"ws://{HOST}:{self.dagster_port}{self.prefix}/graphql"
        protocols = browser.scope["subprotocols"] or None
        async with connect(
            address, subprotocols=protocols, max_size=None, proxy=None, ping_interval=None
        ) as dagster:
            await browser.accept(dagster.subprotocol)

            async def ask() -> None:
                with suppress(ConnectionClosed):
                    async for message in browser.iter_text():
                        await dagster.send(message)
                await dagster.close()

            asking = asyncio.create_task(ask())
            with suppress(ConnectionClosed, WebSocketDisconnect):
                async for message in dagster:
                    await browser.send_text(with_links_under(self.prefix, str(message)))
            asking.cancel()
