"""Serving behind a proxy that passes each path on unchanged."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send


class AtPublicUrl:
    """ASGI middleware. Routes lie under the URL's path, and redirects lead to its scheme, host and port."""

    def __init__(self, app: ASGIApp, url: str) -> None:
        self._app, self._url = app, urlsplit(url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope = {**scope, "scheme": self._url.scheme, "root_path": self._url.path}
            MutableHeaders(scope=scope)["host"] = self._url.netloc
        await self._app(scope, receive, send)
