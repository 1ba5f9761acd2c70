"""Questions that arrive at the same moment are answered in one call, which takes little longer than one."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")
_Work = Callable[[Sequence[Any]], Sequence[Any]]
_Waiting = list[tuple[Any, asyncio.Future[Any]]]

_waiting: dict[tuple[asyncio.AbstractEventLoop, _Work], _Waiting] = defaultdict(list)


async def together(work: Callable[[Sequence[Question]], Sequence[Answer]], question: Question) -> Answer:
    """On the server's own thread, as quick answers on threads would fight over the interpreter."""
    loop = asyncio.get_running_loop()
    if (key := (loop, work)) not in _waiting:
        loop.call_soon(lambda: _answer(work, _waiting.pop(key)))
    _waiting[key].append((question, answer := loop.create_future()))
    return await asyncio.shield(answer)


def _answer(work: _Work, waiting: _Waiting) -> None:
    try:
        answers = work([question for question, _ in waiting])
    except Exception as error:  # noqa: BLE001  (it is raised again, for the one whose question it was)
        if len(waiting) == 1:
            waiting[0][1].set_exception(error)
        else:
            _answer(work, waiting[::2])
            _answer(work, waiting[1::2])
    else:
        for (_, future), answer in zip(waiting, answers, strict=True):
            future.set_result(answer)
