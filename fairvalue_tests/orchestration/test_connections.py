import os
from pathlib import Path

import dagster as dg

from fairvalue_assets.orchestration.connections import kept_open
from fairvalue_assets.orchestration.home import Home


def note(instance, asset):
    instance.report_runless_asset_event(dg.AssetMaterialization(asset))


def assets_in(instance):
    return {key.to_user_string() for key in instance.get_asset_keys()}


def test_others_share_the_log_while_it_is_kept_open_and_no_journal_is_left(home):
    other = Home.open(home.folder).instance
    with kept_open(home.instance):
        for turn, (writer, reader) in enumerate([(home.instance, other), (other, home.instance)] * 2):
            note(writer, f"asset_{turn}")
            assert f"asset_{turn}" in assets_in(reader)
        assert list(home.folder.rglob("index.db-wal"))
    assert len(assets_in(home.instance)) == 4
    assert not list(home.folder.rglob("*.db-wal"))


def test_each_event_touches_the_file_that_the_ui_watches(home):
    run = home.instance.add_run(dg.DagsterRun("job"))
    path = home.instance.event_log_storage.path_for_shard(run.run_id)
    with kept_open(home.instance):
        home.instance.report_engine_event("first", run)
        os.utime(path, (0, 0))
        home.instance.report_engine_event("second", run)
        assert Path(path).stat().st_mtime > 0
