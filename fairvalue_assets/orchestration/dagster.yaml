telemetry:
  enabled: false

nux:  # the UI's newsletter prompt
  enabled: false

# Or each of a run's events is printed, as DEBUG. The event log has them all the same.
python_logs:
  python_log_level: INFO

# Steps report through the event log; capturing their output would start two processes a run.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# A snapshot uses every core, so queued runs go two at a time. The limit is by tag
# because a command-line run that was killed would hold a plain slot for ever.
concurrency:
  runs:
    max_concurrent_runs: -1
    tag_concurrency_limits:
      - { key: dagster/backfill, limit: 2 }
      - { key: dagster/schedule_name, limit: 2 }
      - { key: dagster/sensor_name, limit: 2 }

# Or a run waits up to five seconds to start.
run_queue:
  dequeue_interval_seconds: 1
