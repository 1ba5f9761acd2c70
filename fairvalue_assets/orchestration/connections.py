"""Keeping Dagster's event databases open during a run.

Dagster opens, parses and closes one for each of a run's thousands of queries, which takes longer than most
steps do. It has no setting for this, so its way of connecting is replaced for as long as the run lasts.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
import sqlalchemy as sql

_INDEX, _PATIENCE_SECONDS = "index", 30


@contextmanager
def kept_open(instance: dg.DagsterInstance) -> Iterator[None]:
    storage: Any = instance.event_log_storage
    if not hasattr(storage, "path_for_shard"):  # a cluster's PostgreSQL
        yield
        return
    connect_once, engines = storage._connect, {}

    def open_engine(shard: str) -> sql.Engine:
        with connect_once(shard):  # creates its tables
            waiting = {"timeout": _PATIENCE_SECONDS}
            engine = sql.create_engine(storage.conn_string_for_shard(shard), connect_args=waiting)
        # A power cut may then lose the last events, but damages nothing, and the memo still has their work.
        sql.event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @contextmanager
    def connect(shard: str) -> Iterator[sql.Connection]:
        if shard not in engines:
            engines[shard] = open_engine(shard)
        with engines[shard].begin() as connection:
            yield connection
        if shard != _INDEX:  # the UI follows a run by watching this file, and not its journal
            os.utime(storage.path_for_shard(shard))

    storage._connect = connect
    try:
        yield
    finally:
        storage._connect = connect_once
        for engine in engines.values():
            engine.dispose()
