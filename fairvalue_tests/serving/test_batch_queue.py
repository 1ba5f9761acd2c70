"""Batches take turns, and a slow client holds nobody up."""

import asyncio
import json
import tracemalloc

import pytest
from starlette.requests import Request
from starlette.responses import Response

from fairvalue_assets.serving.batch_queue import OneBatchAtATime
from fairvalue_tests.processes import PATIENCE_SECONDS

SCOPE = {
    "type": "http",
    "method": "POST",
    "path": "/batch",
    "query_string": b"",
    "headers": [(b"host", b"127.0.0.1"), (b"content-type", b"application/json")],
}
BATCH = json.dumps([{"age": 23, "position": "Attack", "minutes": 4200}]).encode()


async def post(app, chunks, *, stalled, stalls_while=None):
    """The response's messages. A client that stalls, sending or reading, says so in the queue `stalled`."""
    messages, waiting = [], list(chunks)

    async def stall():
        stalled.put_nowait(True)
        await asyncio.Event().wait()

    async def receive():
        if not waiting:
            await stall()
        body = waiting.pop(0)
        return {"type": "http.request", "body": body, "more_body": bool(waiting) or stalls_while == "sending"}

    async def send(message):
        if stalls_while == "reading" and message.get("body"):
            await stall()
        messages.append(message)

    await app(dict(SCOPE), receive, send)
    return messages


@pytest.mark.parametrize("stalls_while", ["sending", "reading"])
def test_a_stalled_client_holds_up_no_other(client, stalls_while):
    async def ask():
        stalled = asyncio.Queue()
        slow = asyncio.create_task(post(client.app, [BATCH], stalled=stalled, stalls_while=stalls_while))
        await stalled.get()
        answer = await asyncio.wait_for(
            post(client.app, [BATCH[:9], BATCH[9:]], stalled=stalled), PATIENCE_SECONDS
        )
        slow.cancel()
        return answer

    start, *parts = asyncio.run(ask())
    assert start["status"] == 200
    assert len(json.loads(b"".join(part.get("body", b"") for part in parts))["estimates"]) == 1


def test_memory_does_not_grow_with_batches_that_wait_or_answers_that_are_not_read():
    async def echo(scope, receive, send):
        body = await Request(scope, receive).body()
        await asyncio.sleep(0)  # as a model would, it lets the others run
        await Response(body)(scope, receive, send)

    async def peak_bytes(clients, chunks):
        app, stalled = OneBatchAtATime(echo), asyncio.Queue()
        tracemalloc.start()
        tasks = [
            asyncio.create_task(post(app, chunks, stalled=stalled, stalls_while="reading"))
            for _ in range(clients)
        ]
        for _ in tasks:
            await asyncio.wait_for(stalled.get(), PATIENCE_SECONDS)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    two_megabytes = [bytes(50_000)] * 40
    assert asyncio.run(peak_bytes(20, two_megabytes)) < 10_000_000
