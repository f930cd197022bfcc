"""The feed of rain gauges, which watches their files and URLs.

Start with `files`, or with `feed` for a URL. They find the tables that have changed, and `batches`
reads each one and keeps its receipt, leaving out the `future_rows`. `checkpoints` let a large file
be read from where it was left, and `turns` let the other gauges pass one that is slow. `edits`
reads the tables again when a gauge's settings change.
Understanding a table is the job of `warnd.ingest.gauges`.
"""
