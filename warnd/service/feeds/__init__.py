"""The service's side of the feeds: which are turned on, and storing what they fetch.

Start with `registry`, which makes the feeds of `warnd.ingest`, and `pulling`, which stores their
batches and problems. `gauge_edits` and `gauge_renames` keep the stored rain in step with the
gauges' settings. `file_dates` finds out whether a file that was dated ahead was right.
"""
