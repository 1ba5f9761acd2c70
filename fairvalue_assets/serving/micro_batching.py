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


async def answer_in_batch(
    work: Callable[[Sequence[Question]], Sequence[Answer]], question: Question
) -> Answer:
    """Return the question's answer, from one call of `work` on every question that is waiting for it.

    It runs on the server's own thread, as quick answers on threads would fight over the interpreter.
    """
    loop = asyncio.get_running_loop()
    key = (loop, work)
    if key not in _waiting:
        # By then, every request that has already arrived has joined the list.
        loop.call_soon(lambda: _answer(work, _waiting.pop(key)))
    answer = loop.create_future()
    _waiting[key].append((question, answer))
    return await asyncio.shield(answer)


def _answer(work: _Work, waiting: _Waiting) -> None:
    """Answer them all. If the call fails, halve the batch until the question at fault stands alone."""
    try:
        answers = work([question for question, _ in waiting])
    except Exception as error:  # noqa: BLE001  (it is raised again, for the one whose question it was)
        if len(waiting) == 1:
            _, future = waiting[0]
            future.set_exception(error)
        else:
            _answer(work, waiting[::2])
            _answer(work, waiting[1::2])
    else:
        for (_, future), answer in zip(waiting, answers, strict=True):
            future.set_result(answer)
