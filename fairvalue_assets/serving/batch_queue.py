"""Batches take turns, so that memory does not grow with their number, and no client can hold a turn."""

import asyncio
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_CHUNK_BYTES = 64 * 1024  # a longer body waits on disk


class OneBatchAtATime:
    """ASGI middleware. A turn begins once the whole request has come, and ends before the answer is sent."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._turn = app, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").endswith("/batch"):
            await self._app(scope, receive, send)
            return
        with (
            SpooledTemporaryFile(_CHUNK_BYTES) as request_body,
            SpooledTemporaryFile(_CHUNK_BYTES) as response_body,
        ):
            try:
                async for chunk in Request(scope, receive).stream():
                    request_body.write(chunk)
            except ClientDisconnect:
                return
            async with self._turn:
                status_and_headers = await self._run_app(scope, request_body, response_body)
            await send(status_and_headers)
            response_body.seek(0)
            while chunk := response_body.read(_CHUNK_BYTES):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})

    async def _run_app(self, scope: Scope, request_body: IO[bytes], response_body: IO[bytes]) -> Message:
        """Return the message that starts the response, and write its body to `response_body`."""
        start: Message = {}

        async def read_request() -> Message:
            return {"type": "http.request", "body": request_body.read()}

        async def write_response(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(message)
            else:
                response_body.write(message.get("body", b""))

        request_body.seek(0)
        await self._app(scope, read_request, write_response)
        return start
