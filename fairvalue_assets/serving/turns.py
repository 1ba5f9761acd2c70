"""Batches take turns, so that memory does not grow with their number, and no client can hold a turn."""

import asyncio
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_CHUNK_BYTES = 64 * 1024  # a longer body waits on disk


class OneBatchAtATime:
    """A turn begins once the whole request has come, and ends before the answer is sent."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._turn = app, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != "/batch":
            await self._app(scope, receive, send)
            return
        with SpooledTemporaryFile(_CHUNK_BYTES) as question, SpooledTemporaryFile(_CHUNK_BYTES) as answer:
            try:
                async for chunk in Request(scope, receive).stream():
                    question.write(chunk)
            except ClientDisconnect:
                return
            async with self._turn:
                status_and_headers = await self._work_out(scope, question, answer)
            await send(status_and_headers)
            answer.seek(0)
            while chunk := answer.read(_CHUNK_BYTES):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})

    async def _work_out(self, scope: Scope, question: IO[bytes], answer: IO[bytes]) -> Message:
        """The message that starts the response. Its body is written to `answer`."""
        start: Message = {}

        async def read_question() -> Message:
            return {"type": "http.request", "body": question.read()}

        async def write_answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(message)
            else:
                answer.write(message.get("body", b""))

        question.seek(0)
        await self._app(scope, read_question, write_answer)
        return start
