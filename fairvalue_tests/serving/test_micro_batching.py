"""Requests that arrive at the same moment."""

import asyncio

import httpx
import pytest

from fairvalue_assets.serving.micro_batching import answer_in_batch


def test_one_call_answers_all_and_a_fault_is_only_its_askers():
    calls = []

    def inverses(numbers):
        calls.append(numbers)
        return [1 / number for number in numbers]

    async def ask(numbers):
        return await asyncio.gather(
            *(answer_in_batch(inverses, one) for one in numbers), return_exceptions=True
        )

    assert asyncio.run(ask([1, 2, 4])) == [1, 0.5, 0.25]
    assert calls == [[1, 2, 4]]
    *answers, fault = asyncio.run(ask([1, 2, 4, 5, 0]))
    assert answers == [1, 0.5, 0.25, 0.2]
    assert isinstance(fault, ZeroDivisionError)


def test_one_who_stops_waiting_costs_the_others_nothing():
    async def ask():
        gone, stays = (asyncio.create_task(answer_in_batch(list, word)) for word in ("gone", "stays"))
        await asyncio.sleep(0)
        gone.cancel()
        return await stays

    assert asyncio.run(ask()) == "stays"


def flat(answer):
    if isinstance(answer, dict | list):
        return [
            leaf for part in (answer.values() if isinstance(answer, dict) else answer) for leaf in flat(part)
        ]
    return [answer]


@pytest.mark.parametrize("model", ["context", "enriched"])
@pytest.mark.parametrize(
    "impossible", [[], [{"age": 20, "position": "Attack", "minutes": 900, "starts": 90}]]
)
def test_each_gets_the_answer_that_it_would_get_alone(client, table, model, impossible):
    players = table("player_features").sort("minutes").tail(60)[::10].to_dicts()
    other_league = next(code for code in table("player_features")["league"] if code != players[0]["league"])
    changes = [
        {"league": other_league},
        {},
        {"age": 31},
        {"club_points_per_game": 1.1},
        {"goals": 2},
        *impossible,
    ]
    profiles = [
        {name: one[name] for name in [*one][1 : 20 - place]} | {"minutes": one["minutes"]}
        for place, one in enumerate(players)
    ]
    asked = [
        (f"/players/{one['player_id']}/what-if", body) for one, body in zip(players, changes, strict=False)
    ]
    asked += [("/predict", body) for body in [*profiles, *impossible]]

    async def at_once():
        transport = httpx.ASGITransport(client.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as many:
            return await asyncio.gather(
                *(many.post(path, params={"model": model}, json=body) for path, body in asked)
            )

    answers = asyncio.run(at_once())
    assert sum(answer.is_error for answer in answers) == 2 * len(impossible)
    for (path, body), answer in zip(asked, answers, strict=True):
        alone = client.post(path, params={"model": model}, json=body).json()
        assert flat(answer.json()) == pytest.approx(flat(alone), abs=1e-9)
